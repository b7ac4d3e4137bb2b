#!/usr/bin/env bash
# Trains a translator for any language pair: a small Transformer whose width, regularisation and
# length of training are chosen from the corpus. The paper preset is Transformer base. A small
# corpus gets a phrase-based system too, and whichever validates better is kept.
#
#   --minutes N.N           how long the recipe may take, instead of --epochs or --updates
#   --mono FILE...          text in the target language, to back-translate and train on too
#   --from MODEL            fine-tune a model from this recipe, or a Hugging Face translator
#   --teacher MODEL         learn from this model's translations, as well as from the corpus
#   --mono-source FILE...   more text in the source language for the teacher to translate

source "$(dirname "$0")/_common.sh"
read_options corpus.sh
at_most_one --minutes --epochs --updates
[[ $preset == small || -z $minutes$from ]] || fail "--minutes and --from need the small preset"
! given --mono-source || [[ $teacher ]] || fail "--mono-source needs a --teacher to translate it"

beam=4 lenpen=1.5
teacher_beam=2 # A large teacher takes longer than its student's training.
transformer=(
  --user-dir fairseq_ext --task lowres_translation --arch lowres_transformer
  --criterion fused_cross_entropy --label-smoothing 0.1 --adam-betas "(0.9, 0.98)"
)
if [[ $preset == small ]]; then
  # The planner adds the width, rate, dropout, R-Drop, weight decay, batch size and schedule.
  shape=(
    --encoder-layers 4 --decoder-layers 2 --encoder-normalize-before --decoder-normalize-before
    --share-decoder-input-output-embed
  )
  transformer+=(--optimizer muon --clip-norm 1)
else
  fixed_schedule --max-update 100000
  shape=(
    --encoder-layers 6 --decoder-layers 6 --encoder-embed-dim 512 --encoder-ffn-embed-dim 2048
    --encoder-attention-heads 8 --decoder-attention-heads 8 --share-decoder-input-output-embed
  )
  transformer+=(
    --optimizer fused_adam --lr 0.0007 --lr-scheduler inverse_sqrt --warmup-updates 4000
    --max-tokens 4096 --patience 10 "${schedule[@]}"
  )
fi

# plan DATA DIR [--share X] [--runs N] [--from MODEL] [--distil]: sets $planned to the flags that
# suit the corpus, and keeps them in DIR/flags.txt. Under --minutes, N such runs get the share X of
# the time that is left.
plan() {
  planned=()
  [[ $preset == paper ]] || ask plan "${@:2}" -- fairseq-train "$1" "${transformer[@]}" "${shape[@]}"
}

# train DATA DIR SEED
train() {
  stage fairseq-train "$1" "${transformer[@]}" "${shape[@]}" "${planned[@]}" \
    --seed "$3" --save-dir "$2/checkpoints" "${logging[@]}" "${user_flags[@]}"
}

smt() { stage fairseq-ext smt "$@"; }

# phrase_system DATA DIR quick|full: builds and tunes one, and exports it to DIR/model. Its
# language model also reads the text that was back-translated.
phrase_system() {
  local tokens=$2/tokens aligning=()
  [[ $3 == full ]] || aligning=(--quick)
  smt tokens --data "$1" --out "$tokens"
  stage "$preprocess/alignments.sh" --src "$tokens/train.src" --tgt "$tokens/train.tgt" \
    "${aligning[@]}" --out "$2/links"
  smt tables --src "$tokens/train.src" --tgt "$tokens/train.tgt" --align "$2/links" --out "$2/tables"
  smt lm "$tokens/train.tgt" "$tokens/mono.tgt" --order 6 --out "$2/lm.arpa"
  smt config --tables "$2/tables" --lm "$2/lm.arpa" --reordering wbe-msd --stack 20 \
    --out "$2/moses.ini"
  smt tune --config "$2/moses.ini" --src "$tokens/valid.src" --tgt "$tokens/valid.tgt" --rounds 4 \
    --out "$2/tuning"
  smt export --config "$2/tuning/moses.ini" --data "$1" --out "$2/model"
}

# What prepare, the planner and the last stages get beyond the usual.
text=(--copy) planning=() finishing=(--verdict) name=Transformer
[[ -z $minutes ]] || ((${#seeds[@]} == 1)) || planning=(--runs ${#seeds[@]})
languages=(-s "$source_lang" -t "$target_lang")

# 1. Find the teacher and the parent, and import them if they are from Hugging Face.
if [[ $teacher ]]; then
  ask find_model --teacher "$teacher"
  if [[ -z $engine ]]; then
    stage fairseq-ext import "$teacher" "${languages[@]}" --out "$out/teacher/model"
    teacher=$out/teacher/model
  fi
fi
engine=""
if [[ $from ]]; then
  ask find_model --from "$from"
  if [[ -z $engine ]]; then
    stage fairseq-ext import "$from" "${languages[@]}" --to-train --out "$out/parent"
    from=$out/parent engine=pretrained
  fi
  [[ $engine =~ ^(ctranslate2|pretrained)$ ]] ||
    fail "--from takes a Hugging Face translator, or a Transformer such as DIR/transformer"
  text=(--from "$from") planning+=(--from "$from") finishing+=(--parent "$from") name=fine-tuned
fi

# 2. With --teacher, have it translate the corpus's sources and those of --mono-source.
made=()
if [[ $teacher ]]; then
  real=$out/teacher/parallel sentences=$out/teacher/mono.txt
  prepare "$real" "${text[@]}"
  ask read_sentences "$sentences" "$real" source "$source_encoding" "${mono_source[@]}"
  ask translate "$out/teacher/pairs.jsonl" "$teacher" "$sentences" \
    "$source_lang" "$target_lang" $teacher_beam 0.5
  made+=(--synthetic "$out/teacher/pairs.jsonl") planning+=(--distil)
fi

# 3. With --mono, build the opposite direction, and back-translate the text with it. On a small
# corpus a phrase-based system is more faithful than a network, and far quicker to build.
if given --mono; then
  reverse=$out/reverse real=$out/reverse/parallel
  prepare "$real" "${text[@]}"
  ask read_sentences "$reverse/mono.txt" "$real" target "$target_encoding" "${mono[@]}"
  stage "$preprocess/corpus.sh" -s "$target_lang" -t "$source_lang" --copy \
    --max-length 1000 --max-ratio inf \
    --train "$real/train" --valid "$real/valid" --test "$real/test" --out "$reverse/data"
  ask phrase_effort "$reverse/data"
  if [[ $effort != none ]]; then
    phrase_system "$reverse/data" "$reverse" quick
  else
    plan "$reverse/data" "$reverse" --share 0.3
    train "$reverse/data" "$reverse" "${seeds[0]}"
    stage fairseq-ext export "$reverse/checkpoints/checkpoint_best.pt" --data "$reverse/data" \
      --lenpen $lenpen --out "$reverse/model"
  fi
  ask translate "$reverse/pairs.jsonl" "$reverse/model" "$reverse/mono.txt" \
    "$target_lang" "$source_lang" $beam 0.2
  made+=(--synthetic "$reverse/pairs.jsonl")
fi

# 4. With --from, train that model instead of a new one. The planner adds the shape of one of ours,
# and the rate, dropout, label smoothing and rehearsal.
if [[ $from ]]; then
  transformer=(
    --user-dir fairseq_ext --criterion fused_cross_entropy
    --optimizer fused_adam --adam-betas "(0.9, 0.98)" --clip-norm 1
  )
  if [[ $engine == pretrained ]]; then
    shape=(--task pretrained_translation --arch pretrained_transformer --adapter-rank 32) lenpen=1
  else
    shape=(--task fine_tuning --arch lowres_transformer --parent-dir "$from")
  fi
fi

# 5. Prepare the corpus. Unless the user has shaped the Transformer's run, build it a rival.
data=$out/data phrases=$out/phrases effort=none
prepare "$data" "${text[@]}" "${made[@]}"
if [[ $preset == small && -z $from$teacher$epochs$updates${user_flags[*]} ]] && ! given --seeds; then
  ask phrase_effort "$data"
fi
if [[ $effort != none ]]; then
  phrase_system "$data" "$phrases" $effort
  finishing+=(--phrases "$phrases/model")
fi

# 6. Train with each seed, and search the test set with the best checkpoint, unless that is large.
plan "$data" "$out" "${planning[@]}"
for seed in "${seeds[@]}"; do
  seed_folder "$out" "$seed"
  train "$data" "$dir" "$seed"
  [[ $engine == pretrained ]] ||
    stage fairseq-generate "$data" --user-dir fairseq_ext --task lowres_translation \
      --path "$dir/checkpoints/checkpoint_best.pt" --results-path "$dir" \
      --max-tokens 2000 --beam $beam --lenpen $lenpen
  add_result neural $name "$data" "$dir"
done

# 7. Export the model, and score it as `translate` runs it. A parent or a phrase-based system that
# validates better is kept instead.
finish --beam $beam --lenpen $lenpen "${finishing[@]}"
