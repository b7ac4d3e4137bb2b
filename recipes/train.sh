#!/usr/bin/env bash
# Trains a translator for any language pair. It builds a small Transformer, whose width,
# regularisation and length of training are chosen from the corpus, and unless the corpus is
# large a phrase-based hybrid too. Whichever validates better is kept. If time is short, it builds
# only the hybrid. The paper preset is Transformer base.
#
#   --minutes N.N           how long the recipe may take, instead of --epochs or --updates
#   --systems hybrid|transformer...  which to build
#   --mono FILE...          text in the target language
#   --also L:P...           corpora from other languages, whose targets are used as --mono is
#   --dictionary P...       word lists, for the hybrid
#   --encoder NAME_OR_FOLDER  a multilingual sentence encoder, for the hybrid
#   --both-ways             also train the opposite direction, into the same model folder
#   --from MODEL            fine-tune a Transformer from this recipe, or a Hugging Face translator
#   --teacher MODEL         learn from this model's translations, as well as from the corpus
#   --mono-source FILE...   text in the source language, for --teacher or --both-ways

source "$(dirname "$0")/_common.sh"
read_options corpus.sh
at_most_one --minutes --epochs --updates
at_most_one --both-ways --from
at_most_one --both-ways --teacher
[[ $preset == small || -z $minutes$from ]] || fail "--minutes and --from need the small preset"
! given --mono-source || [[ $teacher$both_ways ]] || fail "--mono-source needs a --teacher to translate it"
needs_hybrid=""
if given --dictionary || given --encoder; then
  needs_hybrid=yes
  ! given --systems || builds hybrid ||
    fail "--dictionary and --encoder are for the hybrid, which --systems leaves out"
fi
! builds hybrid || needs_hybrid=yes
[[ -z $needs_hybrid || -z $from$teacher ]] || fail "--from and --teacher can't be used with a hybrid"
is_shaped=$epochs$updates${user_flags[*]}
if given --seeds || [[ $preset == paper ]]; then is_shaped=yes; fi
if given --systems && ! builds transformer && [[ $is_shaped ]]; then
  fail "--epochs, --updates, --seeds, --preset and -- FLAG are for the Transformer"
fi
if [[ $both_ways ]]; then
  ask both_ways
  exit
fi
ask read_dictionaries "$out/dictionaries"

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

# hybrid DATA DIR SHARE [ENCODER [OPTION...]]: builds one in DIR/model, in that share of --minutes.
hybrid() {
  local step=(--data "$1" --links "$2/links")
  ask hybrid_effort "$1" "$3" "${4-}"
  stage fairseq-ext hybrid align --data "$1" --views "$views" --samplers "$samplers" \
    --out "$2/links"
  stage fairseq-ext hybrid context "${step[@]}" --epochs "$passes" ${4:+--encoder "$4"} \
    --out "$2/context"
  stage fairseq-ext hybrid build "${step[@]}" --context "$2/context" --rounds "$rounds" "${@:5}" \
    --out "$2/model"
}

# What prepare, the planner and the last stages get beyond the usual.
text=(--copy) planning=() name=Transformer
[[ -z $minutes ]] || ((${#seeds[@]} == 1)) || planning=(--runs ${#seeds[@]})
languages=(-s "$source_lang" -t "$target_lang")

# 1. Find the teacher and the parent, and import them if they are from Hugging Face.
if [[ $teacher ]]; then
  ask find_model --teacher "$teacher"
  if [[ -z $engine ]]; then
    stage fairseq-ext import "$teacher" "${languages[@]}" --out "$out/teacher/model"
    teacher=$out/teacher/model
  fi
  ask add_teacher "$teacher"
fi
engine=""
if [[ $from ]]; then
  ask find_model --from "$from"
  if [[ -z $engine ]]; then
    stage fairseq-ext import "$from" "${languages[@]}" --to-train --out "$out/parent"
    from=$out/parent engine=pretrained
  fi
  [[ $engine =~ ^(ctranslate2|pretrained)$ ]] ||
    fail "--from takes a Hugging Face translator, or a Transformer in one direction, such as DIR/transformer"
  text=(--from "$from") planning+=(--from "$from") name=fine-tuned
fi

# 2. Prepare the corpus: apart from $data, if pairs may be added to it. Unless the user has chosen
# the systems or shaped the Transformer's run, choose those that suit the corpus and the time.
data=$out/data real=$out/data reverse=$out/reverse made=() share=1
given --systems || systems=(transformer)
[[ -z $teacher ]] || real=$out/teacher/parallel
if { given --mono || given --also; } && builds transformer; then real=$reverse/parallel share=0.5; fi
prepare "$real" "${text[@]}"
given --systems || [[ $from$teacher$is_shaped ]] || ask promising_systems systems "$real" $share
[[ -z $needs_hybrid ]] || builds hybrid || systems+=(hybrid)

# 3. With --teacher, have it translate the corpus's sources and those of --mono-source.
if [[ $teacher ]]; then
  sentences=$out/teacher/mono.txt
  ask read_sentences "$sentences" "$real" teacher "$source_encoding" "${mono_source[@]}"
  ask translate "$out/teacher/pairs.jsonl" "$teacher" "$source_lang" "$target_lang" \
    $teacher_beam 0.5 "$sentences"
  made+=(--synthetic "$out/teacher/pairs.jsonl") planning+=(--distil)
fi

# 4. Read the text in the target language. For the Transformer, build the opposite direction and
# back-translate it. On a small corpus a hybrid is more faithful at that, and far quicker to build.
ask read_target_texts "$out/mono" "$real" "$target_encoding"
if ((${#texts[@]})) && builds transformer; then
  stage "$preprocess/corpus.sh" -s "$target_lang" -t "$source_lang" --copy \
    --max-length 1000 --max-ratio inf --no-alignment-check \
    --train "$real/train" --valid "$real/valid" --test "$real/test" --out "$reverse/data"
  ask promising_systems promising "$reverse/data" 0.3
  if [[ ${promising[0]} == hybrid ]]; then
    hybrid "$reverse/data" "$reverse" 0.1
  else
    plan "$reverse/data" "$reverse" --share 0.3
    train "$reverse/data" "$reverse" "${seeds[0]}"
    stage fairseq-ext export "$reverse/checkpoints/checkpoint_best.pt" --data "$reverse/data" \
      --lenpen $lenpen --out "$reverse/model"
  fi
  ask translate "$reverse/pairs.jsonl" "$reverse/model" "$target_lang" "$source_lang" \
    $beam 0.15 "${texts[@]}"
  made+=(--synthetic "$reverse/pairs.jsonl")
fi
[[ $real == "$data" ]] || prepare "$data" "${text[@]}" "${made[@]}"

# 5. With --from, train that model instead of a new one. The planner adds the shape of one of ours,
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

# 6. Build the hybrid.
if builds hybrid; then
  if ((${#made[@]})); then share=0.3; elif builds transformer; then share=0.5; else share=0.9; fi
  hybrid "$data" "$out/hybrid" $share "$encoder" \
    --mono "${texts[@]}" --dictionary "${dictionary[@]}"
  add_rival hybrid "$data" "$out/hybrid/model"
fi
[[ -z $from ]] || add_rival parent "$data" "$from"

# 7. Train with each seed, and search the test set with the best checkpoint, unless that is large.
if builds transformer; then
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
fi

# 8. Export the model, and score it as `translate` runs it. A parent or a hybrid that validates
# better is kept instead.
finish --beam $beam --lenpen $lenpen --verdict
