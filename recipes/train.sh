#!/usr/bin/env bash
# Trains a translator for any language pair: a small Transformer whose width, regularisation and
# length of training are chosen from the corpus. The paper preset is Transformer base.
#
#   --minutes N.N     how long the recipe may take, instead of --epochs or --updates
#   --mono FILE...    text in the target language, to back-translate and train on too
#   --from MODEL      fine-tune a model from this recipe, keeping its vocabulary

source "$(dirname "$0")/_common.sh"
read_options corpus.sh
at_most_one --minutes --epochs --updates
[[ $preset == small || -z $minutes$from ]] || fail "--minutes and --from need the small preset"

beam=4 lenpen=1.5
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

# plan DATA DIR [--share X] [--runs N] [--from MODEL]: sets $planned to the flags that suit the
# corpus, and keeps them in DIR/flags.txt. Under --minutes, N such runs get the share X of the time.
plan() {
  planned=()
  [[ $preset == paper ]] || ask plan "${@:2}" -- fairseq-train "$1" "${transformer[@]}" "${shape[@]}"
}

# train DATA DIR SEED FLAG...
train() {
  stage fairseq-train "$1" "${transformer[@]}" "${shape[@]}" "${planned[@]}" "${@:4}" \
    --seed "$3" --save-dir "$2/checkpoints" "${logging[@]}" "${user_flags[@]}"
}

# What prepare, the planner and fairseq-train get beyond the usual.
text=(--copy) planning=() start=()
[[ -z $minutes ]] || ((${#seeds[@]} == 1)) || planning=(--runs ${#seeds[@]})

# 1. With --from, start from that model's vocabulary, shape and weights.
if [[ $from ]]; then
  ask check_parent "$from"
  text=(--from "$from") planning+=(--from "$from") start=(--finetune-from-model "$from/model.pt")
fi

# 2. With --mono, train the opposite direction, and back-translate the text with it.
if given --mono; then
  reverse=$out/reverse real=$out/reverse/parallel
  prepare "$real" "${text[@]}"
  ask read_sentences "$reverse/mono.txt" "$real" "$target_encoding" "${mono[@]}"
  stage "$preprocess/corpus.sh" -s "$target_lang" -t "$source_lang" --copy \
    --max-length 1000 --max-ratio inf \
    --train "$real/train" --valid "$real/valid" --test "$real/test" --out "$reverse/data"
  plan "$reverse/data" "$reverse" --share 0.3
  train "$reverse/data" "$reverse" "${seeds[0]}"
  stage fairseq-ext export "$reverse/checkpoints/checkpoint_best.pt" --data "$reverse/data" \
    --lenpen $lenpen --out "$reverse/model"
  ask back_translate "$reverse/pairs.jsonl" "$reverse/model" "$reverse/mono.txt"
  text+=(--synthetic "$reverse/pairs.jsonl") planning+=(--share 0.7)
fi

# 3. Prepare the corpus, and choose the settings for it.
data=$out/data
[[ -z $from ]] || shape=() # The planner gives that of the model.
prepare "$data" "${text[@]}"
plan "$data" "$out" "${planning[@]}"

# 4. Train with each seed, and search the test set with the best checkpoint.
for seed in "${seeds[@]}"; do
  seed_folder "$out" "$seed"
  train "$data" "$dir" "$seed" "${start[@]}"
  stage fairseq-generate "$data" --user-dir fairseq_ext --task lowres_translation \
    --path "$dir/checkpoints/checkpoint_best.pt" --results-path "$dir" \
    --max-tokens 2000 --beam $beam --lenpen $lenpen
  add_result neural Transformer "$data" "$dir"
done

# 5. Export the model, and score it as `translate` runs it.
finish --beam $beam --lenpen $lenpen
