//! The real fastembed, with its default batches.

use std::fs;

use anyhow::Result;
use fastembed::{
    InitOptionsUserDefined, Pooling, TextEmbedding, TokenizerFiles, UserDefinedEmbeddingModel,
};
use tensorfeed::ort::Ort;
use tensorfeed_examples::{
    hub,
    minilm::{MAX_TOKENS, MiniLm},
};

use super::embed::texts;
use crate::{apart::Run, bench::Bench};

pub(super) fn defaults(bench: &mut Bench) -> Result<Run> {
    let read = |file| anyhow::Ok(fs::read(hub::fetch("Xenova/all-MiniLM-L6-v2", file)?)?);
    let MiniLm { model, tokenizer } = MiniLm::fetch()?;
    let files = TokenizerFiles {
        tokenizer_file: fs::read(tokenizer)?,
        config_file: read("config.json")?,
        special_tokens_map_file: read("special_tokens_map.json")?,
        tokenizer_config_file: read("tokenizer_config.json")?,
    };
    let model = UserDefinedEmbeddingModel::new(fs::read(model)?, files).with_pooling(Pooling::Mean);
    let options = InitOptionsUserDefined::new().with_environment(Ort::environment()?);
    let mut model =
        TextEmbedding::try_new_from_user_defined(model, options.with_max_length(MAX_TOKENS))?;
    let texts = texts(bench)?;
    Run::measure(|| Ok(model.embed(&texts, None)?))
}
