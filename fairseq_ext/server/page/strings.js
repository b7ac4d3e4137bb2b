// The page's words, in English and Chinese.

const STRINGS = {
  en: {
    otherInterface: "中文",
    from: "Translate from",
    to: "Translate into",
    swap: "Swap the languages",
    sourceText: "Text to translate",
    prompt: "Type or paste text, or drop a file",
    translation: "Translation",
    openFile: "Open a file…",
    closeFile: "Back to text",
    dropHere: "Drop the file to translate it",
    formats: (list) => `Files keep their layout: ${list}`,
    download: "Download the translation",
    copy: "Copy",
    copied: "Copied",
    translating: "Translating…",
    sentences: "Sentences",
    summary: (doubtful, all) => (doubtful ? `${doubtful} of ${all} to check` : "None is marked"),
    onlyDoubtful: "Only those to check",
    more: "Show more",
    confidence: "Confidence",
    quality: (share) => `About ${share} needs editing`,
    checkWord: "Check this word",
    memory: "From memory",
    low_confidence: "The model is unsure",
    repaired_number: "A number had to be put back",
    repaired_span: "A tag, name or placeholder had to be put back",
    unknown_words: "Has words the model doesn’t know",
    repetition: "Repeats itself",
    suspect_length: "Unusually long or short",
    term: "Term",
    match: (share) => `${share} match`,
    useMatch: "Edit from this",
    correct: "Edit",
    correctSentence: (number) => `Edit sentence ${number}`,
    save: "Save to memory",
    cancel: "Cancel",
    keys: "Enter saves · Esc cancels",
    saved: "Saved to memory",
    wholeLine: "Here the correction only applies with its whole line. Check the rest, and save.",
    noMemory: "To correct sentences here, start the server with --memory FILE.tsv.",
    keyNeeded: "This server needs an API key.",
    useKey: "Continue",
    wrongKey: "That API key was not accepted.",
    oneFile: "Drop one file at a time.",
    unreachable: "The server doesn’t answer. Your text is still here.",
    busy: "The server is busy. Try again in a moment.",
    tooLong: (limit) => `The limit is ${limit} characters. Send longer text as a file.`,
    tooLarge: (limit) => `The limit for a file is ${limit} MB.`,
    wrongFormat: (list) => `Only these files can be translated: ${list}`,
    failed: (reason) => `That didn’t work: ${reason}`,
    languages: {},
  },
  zh: {
    otherInterface: "English",
    from: "源语言",
    to: "目标语言",
    swap: "互换语言",
    sourceText: "原文",
    prompt: "输入或粘贴文字，或拖入文件",
    translation: "译文",
    openFile: "打开文件…",
    closeFile: "返回文字翻译",
    dropHere: "松开即可翻译此文件",
    formats: (list) => `以下文件翻译后保留原有格式：${list}`,
    download: "下载译文",
    copy: "复制",
    copied: "已复制",
    translating: "正在翻译…",
    sentences: "逐句审校",
    summary: (doubtful, all) => (doubtful ? `共 ${all} 句，${doubtful} 句待核对` : "没有待核对的句子"),
    onlyDoubtful: "只看待核对的句子",
    more: "显示更多",
    confidence: "置信度",
    quality: (share) => `约 ${share} 需要修改`,
    checkWord: "请检查这个词",
    memory: "来自记忆库",
    low_confidence: "模型把握不大",
    repaired_number: "数字是事后补回的",
    repaired_span: "标签、名称或占位符是事后补回的",
    unknown_words: "含有模型不认识的词",
    repetition: "译文有重复",
    suspect_length: "译文过长或过短",
    term: "术语",
    match: (share) => `匹配 ${share}`,
    useMatch: "以此为底稿",
    correct: "修改",
    correctSentence: (number) => `修改第 ${number} 句`,
    save: "存入记忆库",
    cancel: "取消",
    keys: "Enter 保存 · Esc 取消",
    saved: "已存入记忆库",
    wholeLine: "此处的修改须连同整行一起保存才会生效。请核对其余部分后保存。",
    noMemory: "如需在此修改译文，请在启动服务时加上 --memory FILE.tsv。",
    keyNeeded: "此服务需要 API 密钥。",
    useKey: "继续",
    wrongKey: "API 密钥不正确。",
    oneFile: "一次只能拖入一个文件。",
    unreachable: "服务没有响应。您输入的内容仍在。",
    busy: "服务繁忙，请稍后再试。",
    tooLong: (limit) => `最多 ${limit} 个字符。更长的内容请以文件形式提交。`,
    tooLarge: (limit) => `文件不能超过 ${limit} MB。`,
    wrongFormat: (list) => `只能翻译以下文件：${list}`,
    failed: (reason) => `操作失败：${reason}`,
    languages: {
      zh: "汉语",
      th: "泰语",
      ug: "维吾尔语",
      en: "英语",
      de: "德语",
      mn: "蒙古语",
      "mn-Cyrl": "蒙古语（西里尔文）",
      "mn-Mong": "蒙古语（传统蒙古文）",
    },
  },
};

const preferred = localStorage.getItem("interface") ?? navigator.language;
let current = preferred.startsWith("zh") ? "zh" : "en";

/** The page's words for `name`, in the current language. */
export function say(name, ...values) {
  const words = STRINGS[current][name] ?? name;
  return typeof words === "function" ? words(...values) : words;
}

export function languageName({ tag, name }) {
  const names = say("languages");
  return names[tag] ?? names[tag.split("-")[0]] ?? name;
}

export function switchInterface() {
  current = current === "zh" ? "en" : "zh";
  localStorage.setItem("interface", current);
}

/** Fills in the words of the elements that index.html marks. */
export function labelPage() {
  document.documentElement.lang = current;
  for (const node of document.querySelectorAll("[data-text]")) {
    node.textContent = say(node.dataset.text);
  }
  for (const node of document.querySelectorAll("[data-label]")) {
    node.ariaLabel = say(node.dataset.label);
  }
}
