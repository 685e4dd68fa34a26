//! The sentence embedder all-MiniLM-L6-v2: its files, its tokens and its pooling.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use tensorfeed::feed::{Output, ReadError};
use tensorfeed::ndarray::{Axis, Ix2};
use tokenizers::{EncodeOptions, Override, TruncationParams};

use crate::hub;

/// Lines of mixed length and subject, written for this project.
pub const SAMPLE_TEXT: &str = include_str!("../data/lines.txt");

/// The length that the model was trained to be cut at.
pub const MAX_TOKENS: usize = 256;

/// The id of `[PAD]`.
pub const PAD_ID: u32 = 0;

/// Where the model's two files are.
#[derive(Clone, Debug)]
pub struct MiniLm {
    /// The `.onnx` file.
    pub model: PathBuf,
    /// The `tokenizer.json` file.
    pub tokenizer: PathBuf,
}

/// Texts as token ids.
#[derive(Clone, Debug)]
pub struct Tokenized {
    /// Each text's ids, at most [`MAX_TOKENS`] of them.
    pub ids: Vec<Vec<u32>>,
    /// How many texts were longer.
    pub cut: usize,
}

impl MiniLm {
    /// The files of Xenova/all-MiniLM-L6-v2, downloaded on first use.
    ///
    /// # Errors
    /// As for [`hub::fetch`].
    pub fn fetch() -> Result<Self> {
        let fetch = |file| hub::fetch("Xenova/all-MiniLM-L6-v2", file);
        Ok(MiniLm { tokenizer: fetch("tokenizer.json")?, model: fetch("onnx/model.onnx")? })
    }

    /// The files in a folder: `tokenizer.json`, and `model.onnx` there or under `onnx/`.
    ///
    /// # Errors
    /// If one is missing.
    pub fn in_folder(folder: &Path) -> Result<Self> {
        let find = |names: &[&str]| {
            let found = names.iter().map(|name| folder.join(name)).find(|path| path.is_file());
            found.with_context(|| format!("{} has no {}", folder.display(), names.join(" or ")))
        };
        let model = find(&["model.onnx", "onnx/model.onnx"])?;
        Ok(MiniLm { model, tokenizer: find(&["tokenizer.json"])? })
    }

    /// Tokenises texts, with no padding.
    ///
    /// # Errors
    /// If the tokenizer cannot be loaded, or fails.
    pub fn tokenize(&self, texts: &[&str]) -> Result<Tokenized> {
        let tokenizer = tokenizers::from_file(&self.tokenizer)
            .map_err(|cause| anyhow!("cannot load {}: {cause}", self.tokenizer.display()))?;
        let encode = |texts: &[&str], truncation: Override<TruncationParams>| {
            let options = EncodeOptions::default().without_padding().with_truncation(truncation);
            let encodings = tokenizer.encode(texts, &options).wait().map_err(|it| anyhow!(it))?;
            anyhow::Ok(Vec::from_iter(encodings.iter().map(|encoding| encoding.ids().to_vec())))
        };
        // The tokenizer does not say what it cut, so only long texts go through it a second time.
        let (mut ids, mut cut) = (encode(texts, Override::Off)?, 0);
        for (ids, text) in ids.iter_mut().zip(texts).filter(|(ids, _)| ids.len() > MAX_TOKENS) {
            *ids = encode(&[text], TruncationParams::new(MAX_TOKENS).into())?.concat();
            cut += 1;
        }
        Ok(Tokenized { ids, cut })
    }
}

/// A text's embedding: the mean of its tokens' states, at length 1.
///
/// # Errors
/// If the model has no `last_hidden_state` of `f32`.
pub fn embedding(output: &Output<'_>) -> Result<Vec<f32>, ReadError> {
    let states = output.view::<f32>("last_hidden_state")?.into_dimensionality::<Ix2>()?;
    let mean = states.mean_axis(Axis(0)).ok_or("the text has no tokens")?;
    let norm = mean.dot(&mean).sqrt().max(1e-12);
    Ok(mean.iter().map(|value| value / norm).collect())
}
