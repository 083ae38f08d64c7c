//! The crate's public API, used as a program outside the workspace would use it.

use base64::prelude::{BASE64_STANDARD, Engine};
use lexloom_subword::spec::{
    AddedEntry, Bpe, ByteLevel, Decoder, Metaspace, Model, Normalizer, Pattern, PieceKind,
    PostProcessor, PreTokenizer, PrependScheme, SentencePiece, SentencePieceAlgorithm,
    SplitBehavior, Unigram, WordLevel,
};
use lexloom_subword::{
    AddedToken, Control, DecodeStream, EncodeOptions, ErrorKind, Format, Input, LoadOptions,
    NO_WORD, Padding, Preprocessor, Strategy, Text, Tokenizer, TokenizerSpec, Truncation,
};

const VOCAB: &[u8] = b"[PAD]\n[UNK]\n[CLS]\n[SEP]\nsnow\n##board\nis\nfun\n";

fn bert() -> Tokenizer {
    Tokenizer::new(VOCAB.to_vec(), Format::InferredVocab, LoadOptions::default()).unwrap()
}

fn bpe() -> TokenizerSpec {
    let vocab = ["a", "b", "Ġ", "ab", "Ġab"].into_iter().zip(0..).collect();
    let merges = [("a", "b"), ("Ġ", "ab")].into_iter().collect();
    let mut spec = TokenizerSpec::new(Model::Bpe(Bpe::new(vocab, merges)));
    spec.pre_tokenizer = Some(PreTokenizer::ByteLevel(ByteLevel::default()));
    spec.post_processor = Some(PostProcessor::ByteLevel(ByteLevel::default()));
    spec.decoder = Some(Decoder::ByteLevel(ByteLevel::default()));
    spec
}

fn unigram() -> TokenizerSpec {
    let vocab = [("<unk>", 0.0), ("▁", -1.0), ("a", -2.0), ("▁a", -2.5), ("</s>", 0.0)];
    let mut model = Unigram::new(vocab.into_iter().collect());
    model.unk_id = Some(0);
    let mut spec = TokenizerSpec::new(Model::Unigram(model));
    spec.normalizer = Some(Normalizer::NFKC);
    spec.pre_tokenizer = Some(PreTokenizer::Metaspace(Metaspace::default()));
    spec.decoder = Some(Decoder::Metaspace(Metaspace::default()));
    spec
}

fn word_level() -> TokenizerSpec {
    let vocab = [("?", 0), ("a", 1)].into_iter().collect();
    TokenizerSpec::new(Model::WordLevel(WordLevel::new(vocab, "?")))
}

fn sentencepiece() -> TokenizerSpec {
    let pieces = [("<unk>", 0.0), ("▁", -1.0), ("a", -2.0), ("▁a", -0.5)].into_iter().collect();
    let mut model = SentencePiece::new(SentencePieceAlgorithm::Bpe, pieces);
    model.kinds[0] = PieceKind::Unknown;
    TokenizerSpec::new(Model::SentencePiece(model))
}

fn tiktoken() -> TokenizerSpec {
    let line = |byte: u8| format!("{} {byte}\n", BASE64_STANDARD.encode([byte]));
    let ranks = (0..=255).map(line).collect::<String>() + "YWI= 256\n";
    let special_tokens = vec![("<a>".into(), 300), ("<b>".into(), 300)];
    let format = Format::Tiktoken { pattern: r"\S+|\s".into(), special_tokens };
    TokenizerSpec::read(ranks.as_bytes(), &format).unwrap()
}

fn with_added_tokens_sorted(json: &str) -> serde_json::Value {
    let mut file: serde_json::Value = serde_json::from_str(json).unwrap();
    file["added_tokens"].as_array_mut().unwrap().sort_by_key(|token| token["id"].as_u64());
    file
}

fn refusal(spec: TokenizerSpec) -> String {
    let error = Tokenizer::from_spec(spec).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Invalid);
    error.message().into()
}

#[test]
fn each_model_encodes_and_decodes() {
    let cases: [(TokenizerSpec, &str, &[u32]); 5] = [
        (bpe(), "ba ab", &[1, 0, 4]),
        (unigram(), "aa a", &[3, 2, 3]),
        (word_level(), "a", &[1]),
        (sentencepiece(), "aa a", &[3, 2, 3]),
        (tiktoken(), "ab c", &[256, 32, 99]),
    ];
    for (spec, text, ids) in cases {
        let tokenizer = Tokenizer::from_spec(spec).unwrap();
        assert_eq!(tokenizer.encode_ids(text, true).unwrap(), ids, "{tokenizer:?}");
        assert_eq!(tokenizer.decode(ids, true).unwrap(), text, "{tokenizer:?}");
    }
}

#[test]
fn a_tokenizer_gives_back_the_spec_that_it_was_compiled_from() {
    for spec in [bpe(), unigram(), word_level(), sentencepiece(), tiktoken()] {
        assert_eq!(Tokenizer::from_spec(spec.clone()).unwrap().to_spec(), spec);
    }
}

#[test]
fn a_spec_is_read_back_from_the_json_that_it_writes() {
    let vocab_txt = TokenizerSpec::read(VOCAB, &Format::InferredVocab).unwrap();
    for mut spec in [vocab_txt, bpe(), unigram(), word_level()] {
        spec.added_tokens.push(AddedToken::special("<\"é\n>").into());
        spec.truncation = Some(Truncation { max_length: 9, stride: 2, ..Truncation::default() });
        spec.padding = Some(Padding { length: Some(12), ..Padding::default() });
        let json = spec.to_json().unwrap();
        assert_eq!(TokenizerSpec::read(json.as_bytes(), &Format::Json).unwrap(), spec);
        // The ids of added tokens are the same whether or not the spec was compiled first.
        let compiled = Tokenizer::from_spec(spec).unwrap().to_json().unwrap();
        assert_eq!(with_added_tokens_sorted(&compiled), with_added_tokens_sorted(&json));
    }
}

#[test]
fn the_spec_of_a_changed_tokenizer_has_the_changes() {
    let mut options = LoadOptions::default();
    options.numbers = Some("[NUM]".into());
    let mut tokenizer = Tokenizer::new(VOCAB.to_vec(), Format::InferredVocab, options).unwrap();
    let before = tokenizer.clone();
    tokenizer.add_tokens([AddedToken::new("Ski")]).unwrap();
    tokenizer.set_post_processor(None).unwrap();
    tokenizer.set_padding(Some(Padding { length: Some(4), ..Padding::default() })).unwrap();
    let again = Tokenizer::from_spec(tokenizer.to_spec()).unwrap();
    assert_eq!(again.encode_ids("SKI 12", true).unwrap(), [9, 8, 0, 0]);
    assert_eq!(before.encode_ids("SKI 12", true).unwrap(), [2, 1, 8, 3]);
}

#[test]
fn json_refuses_what_it_cannot_express() {
    let mut numbers = bpe();
    numbers.numbers = Some("#".into());
    let mut fancy = bpe();
    let pattern = Pattern::FancyRegex("^a".into());
    let split = PreTokenizer::Split { pattern, behavior: SplitBehavior::Isolated, invert: false };
    fancy.pre_tokenizer = Some(PreTokenizer::Sequence { pretokenizers: vec![split] });
    let mut infinite = unigram();
    infinite.model = Model::Unigram(Unigram::new([("a", f64::INFINITY)].into_iter().collect()));
    let mut far_id = bpe();
    far_id.added_tokens = vec![AddedEntry { token: AddedToken::special("<s>"), id: Some(100) }];
    for (spec, cause) in [
        (far_id, "has the id 100, but would be read back from tokenizer.json as 5"),
        (sentencepiece(), "cannot express"),
        (tiktoken(), "cannot express"),
        (numbers, "a token for numbers"),
        (fancy, "fancy-regex"),
        (infinite, "the score of \"a\" is inf"),
    ] {
        assert!(spec.to_json().unwrap_err().message().contains(cause), "{cause}");
    }
}

#[test]
fn compiling_refuses_an_inconsistent_spec() {
    let mut spec = bpe();
    let Model::Bpe(model) = &mut spec.model else { unreachable!() };
    model.merges.push("b", "b");
    assert!(refusal(spec).contains("merge 3 needs the token \"bb\""));

    let mut spec = sentencepiece();
    spec.normalizer = Some(Normalizer::Lowercase);
    assert!(refusal(spec).contains("takes no normalizer"));

    let mut spec = sentencepiece();
    let Model::SentencePiece(model) = &mut spec.model else { unreachable!() };
    model.kinds.pop();
    assert!(refusal(spec).contains("one kind for each piece"));

    let nan = Unigram::new([("a", f64::NAN)].into_iter().collect());
    assert!(refusal(TokenizerSpec::new(Model::Unigram(nan))).contains("score of token 0"));

    let mut spec = word_level();
    spec.added_tokens.push(AddedEntry { token: AddedToken::new("b"), id: Some(u32::MAX) });
    assert!(refusal(spec).contains("too large"));
}

#[test]
fn a_preprocessor_gives_the_words_that_a_model_sees() {
    let first = Metaspace { prepend_scheme: PrependScheme::First, ..Metaspace::default() };
    let pretokenizers =
        vec![PreTokenizer::Digits { individual_digits: false }, PreTokenizer::Metaspace(first)];
    let mut spec = word_level();
    spec.normalizer = Some(Normalizer::Strip { strip_left: true, strip_right: false });
    spec.pre_tokenizer = Some(PreTokenizer::Sequence { pretokenizers });
    let preprocessor =
        Preprocessor::new(spec.normalizer.as_ref(), spec.pre_tokenizer.as_ref()).unwrap();
    let texts = ["a b12".into(), "".into(), " c".into()];
    let mut words = Vec::new();
    preprocessor.for_each_word(&texts, |word| words.push(word.to_owned())).unwrap();
    assert_eq!(words, ["▁a", "▁b", "12", "c"]);

    spec.model = Model::WordLevel(WordLevel::new(words.iter().zip(0..).collect(), "?"));
    let tokenizer = Tokenizer::from_spec(spec).unwrap();
    assert_eq!(
        tokenizer.encode_arrays(&texts, EncodeOptions::default()).unwrap().ids,
        [0, 1, 2, 3]
    );
}

#[test]
fn a_batch_equals_its_inputs_one_by_one() {
    let mut tokenizer = bert();
    tokenizer.set_truncation(Some(Truncation { max_length: 6, ..Truncation::default() })).unwrap();
    let long = "snowboard is fun ".repeat(5000);
    let inputs = ["".into(), long.as_str().into(), ("é snow", "is fun fun").into()];
    let expected = [
        tokenizer.encode("", None, true).unwrap(),
        tokenizer.encode(&long, None, true).unwrap(),
        tokenizer.encode("é snow", Some("is fun fun"), true).unwrap(),
    ];
    assert!(tokenizer.encode_batch(&inputs, true).unwrap() == expected);
    assert!(tokenizer.encode_batch(&[], true).unwrap().is_empty());
}

#[test]
fn a_batch_numbers_given_words_and_pads() {
    let mut tokenizer = bert();
    tokenizer.set_padding(Some(Padding::default())).unwrap();
    let words = ["snow is".into(), "fun".into()];
    let batch = tokenizer.encode_batch(&[Input::WordPair(&words, &words[1..]), "is".into()], true);
    let batch = batch.unwrap();
    assert_eq!(batch[0].word_ids, [NO_WORD, 0, 0, 1, NO_WORD, 0, NO_WORD]);
    assert_eq!(batch[1].ids, [2, 6, 3, 0, 0, 0, 0]);
}

#[test]
fn an_error_in_a_batch_names_its_input() {
    let mut tokenizer = bert();
    let inputs = [("is", "fun").into(), Input::Text(Text::Utf8(b"\xFF"))];
    assert_eq!(tokenizer.encode_batch(&inputs, true).unwrap_err().item(), Some(1));

    let strategy = Strategy::OnlySecond;
    let truncation = Truncation { max_length: 1, strategy, ..Truncation::default() };
    tokenizer.set_post_processor(None).unwrap();
    tokenizer.set_truncation(Some(truncation)).unwrap();
    let error = tokenizer.encode_batch(&["is".into(), "is fun".into()], true).unwrap_err();
    assert_eq!(error.item(), Some(1));
    let error = tokenizer.encode_arrays(&["is".into(), "is fun".into()], EncodeOptions::default());
    assert_eq!(error.unwrap_err().item(), Some(1));
}

#[test]
fn arrays_are_the_same_whole_or_streamed_and_decode_again() {
    let tokenizer = bert();
    let texts = vec![Text::from("snowboard is fun"); 20_000];
    let arrays = tokenizer.encode_arrays(&texts, EncodeOptions::default()).unwrap();
    assert_eq!(arrays.ids, [2, 4, 5, 6, 7, 3].repeat(texts.len()));
    let mut parts = Vec::new();
    let streamed = tokenizer.stream_arrays(&texts, EncodeOptions::default(), |part| {
        parts.push(part.ids.clone());
        Ok(())
    });
    streamed.unwrap();
    assert!(parts.len() > 1 && parts.concat() == arrays.ids);
    let batches = tokenizer.decode_arrays(&arrays.ids, &arrays.bounds, true).unwrap();
    let decoded: Vec<&[u8]> = batches.iter().flat_map(|batch| batch.iter()).collect();
    assert_eq!(decoded, vec![b"snowboard is fun"; texts.len()]);
}

#[test]
fn a_long_call_can_be_cancelled() {
    let tokenizer = bert();
    let texts = vec![Text::from("snowboard is fun"); 100_000];
    let encode = || tokenizer.encode_arrays(&texts, EncodeOptions::default());
    let error = Control::new().cancel_when(&|| true).run(encode).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Interrupted);
}

#[test]
fn forbidding_special_tokens_takes_them_out_of_the_model() {
    let mut spec = unigram();
    spec.added_tokens.push(AddedToken::special("</s>").into());
    let mut tokenizer = Tokenizer::from_spec(spec).unwrap();
    tokenizer.set_encodes_special_tokens(true);
    assert_eq!(tokenizer.encode_ids("a</s>", true).unwrap(), [3, 4]);
    tokenizer.forbid_special_tokens().unwrap();
    assert_eq!(tokenizer.encode_ids("a</s>", true).unwrap(), [3, 0]);
    assert_eq!(tokenizer.token_to_id("</s>"), Some(4));
}

#[test]
fn forbidding_special_tokens_again_keeps_the_earlier_ones_out() {
    let vocab = [("<unk>", 0.0), ("a", -1.0), ("</s>", -1.0), ("<p>", -1.0)].into_iter().collect();
    let mut model = Unigram::new(vocab);
    model.unk_id = Some(0);
    let mut tokenizer = Tokenizer::from_spec(TokenizerSpec::new(Model::Unigram(model))).unwrap();
    for special in ["</s>", "<p>"] {
        tokenizer.add_tokens([AddedToken::special(special)]).unwrap();
        tokenizer.forbid_special_tokens().unwrap();
    }
    assert_eq!(tokenizer.encode_ids("</s>a<p>", true).unwrap(), [0, 1, 0]);
}

#[test]
fn a_stream_waits_for_a_whole_character() {
    let tokenizer = Tokenizer::from_spec(tiktoken()).unwrap();
    let mut stream = DecodeStream::default();
    assert_eq!(stream.step(&tokenizer, &[0xC3]).unwrap(), None);
    assert!(stream.step(&tokenizer, &[9999]).is_err());
    assert_eq!(stream.step(&tokenizer, &[0xA9]).unwrap().as_deref(), Some("é"));
}

#[test]
fn a_missing_file_is_named() {
    let error = Tokenizer::from_file("no/such/tokenizer.json").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Io(std::io::ErrorKind::NotFound));
    assert_eq!(error.file(), Some("no/such/tokenizer.json"));
}
