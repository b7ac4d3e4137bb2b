// Shows the server's OpenAPI description, with a form for trying each endpoint.

import { make } from "./elements.js";

const spec = await (await fetch("openapi.json")).json();

/** Spells a JSON schema as a short type, such as `string | string[]`. */
function spell(schema) {
  if (schema.$ref) return spell(spec.components.schemas[schema.$ref.split("/").pop()]);
  if (schema.anyOf) return schema.anyOf.map(spell).join(" | ");
  if (schema.enum) return schema.enum.join(" | ");
  if (schema.items) return `${spell(schema.items)}[]`;
  if (!schema.properties) return schema.type ?? "JSON";
  const fields = Object.entries(schema.properties).map(([name, its]) => `${name}: ${spell(its)}`);
  return `{ ${fields.join(", ")} }`;
}

/** Sets what stands between backticks as code. */
const prose = (text = "") =>
  text.split("`").map((part, index) => (index % 2 ? make("code", {}, part) : part));

function field(name, schema, required) {
  const type = { file: "file", api_key: "password" }[name] ?? "text";
  const kind = `${type === "file" ? type : spell(schema)}${required ? ", required" : ""}`;
  return [
    make("dt", {}, make("code", {}, name), make("small", {}, kind)),
    make(
      "dd",
      {},
      make("input", { name, type, required, ariaLabel: name, placeholder: schema.default ?? "" }),
      make("small", {}, prose(schema.description)),
    ),
  ];
}

function endpoint(path, method, { description, requestBody, parameters, responses }) {
  const body = Object.values(requestBody?.content ?? {})[0]?.schema ?? { properties: {} };
  const isRequired = (name) => body.required.includes(name);
  const fields = Object.entries(body.properties)
    .sort(([first], [second]) => isRequired(second) - isRequired(first))
    .flatMap(([name, schema]) => field(name, schema, isRequired(name)));
  const answers = Object.entries(responses).flatMap(([status, { description, content }]) => [
    make("dt", {}, status),
    make(
      "dd",
      {},
      prose(description),
      make("small", {}, spell(content?.["application/json"]?.schema ?? { type: "a file" })),
    ),
  ]);
  const output = make("pre", { role: "status" });

  async function onsubmit(event) {
    event.preventDefault();
    const filled = new FormData();
    for (const [name, value] of new FormData(event.target)) if (value) filled.append(name, value);
    const response = await fetch(`.${path}`, requestBody && { method, body: filled });
    output.textContent = `${response.status}\n${JSON.stringify(await response.json(), null, 2)}`;
  }

  return make(
    "form.endpoint",
    { onsubmit },
    make("h2", {}, make("span.chip.memory", {}, method.toUpperCase()), path),
    make("p", {}, prose(description)),
    fields.length > 0 && make("dl", {}, fields),
    !parameters && make("button", {}, "Send"),
    output,
    make("details", {}, make("summary", {}, "Answers"), make("dl", {}, answers)),
  );
}

document.querySelector("main").append(
  make("p", {}, spec.info.summary),
  ...Object.entries(spec.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => endpoint(path, method, operation)),
  ),
);
