"""Machine-translate LoCoMo with `t5-small`, to measure recall in a language other than English.

    python tests/benchmarks/translate.py LOCOMO.json.gz German german.json.gz

It needs `ctranslate2`, `transformers`, `sentencepiece` and `torch`, which vaultd does not. The model knows German,
French and Romanian. The evidence labels name turns, so they carry over.
"""

import gzip
import json
import re
import sys
import tempfile
from pathlib import Path

import ctranslate2
from transformers import AutoTokenizer

MODEL = "google-t5/t5-small"


def main(source, language, target):
    conversations = json.loads(gzip.decompress(Path(source).read_bytes()))
    places = [(turn, "text") for each in conversations for note in each["notes"] for turn in note["turns"]]
    places += [(item, "question") for each in conversations for item in each["questions"]]
    pieces = [re.split(r"(?<=[.!?])\s+", holder[key]) for holder, key in places]
    translated = translate(sorted({sentence for sentences in pieces for sentence in sentences}), language)
    for (holder, key), sentences in zip(places, pieces, strict=True):
        holder[key] = " ".join(translated[sentence] for sentence in sentences)
    Path(target).write_bytes(gzip.compress(json.dumps(conversations).encode()))


def translate(sentences, language):
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    with tempfile.TemporaryDirectory() as folder:
        ctranslate2.converters.TransformersConverter(MODEL).convert(folder, quantization="int8", force=True)
        translator = ctranslate2.Translator(folder, intra_threads=1)
    prompts = [tokenizer.encode(f"translate English to {language}: {sentence}") for sentence in sentences]
    results = translator.translate_batch(
        list(map(tokenizer.convert_ids_to_tokens, prompts)), max_batch_size=64, beam_size=1, max_decoding_length=120
    )
    return {
        sentence: tokenizer.decode(tokenizer.convert_tokens_to_ids(result.hypotheses[0]), skip_special_tokens=True)
        for sentence, result in zip(sentences, results, strict=True)
    }


if __name__ == "__main__":
    main(*sys.argv[1:])
