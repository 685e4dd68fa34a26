//! Files from the Hugging Face hub, each downloaded once.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, io};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use tempfile::NamedTempFile;
use ureq::Agent;
use ureq::tls::{RootCerts, TlsConfig};

/// The path of a file of a model's repository, which is downloaded on first use.
///
/// `HF_ENDPOINT` chooses another hub, and `TENSORFEED_MODELS` another folder than `target/models`.
///
/// # Errors
/// If the hub cannot be reached or has no such file, or the file cannot be saved.
pub fn fetch(repository: &str, file: &str) -> Result<PathBuf> {
    let models = env::var_os("TENSORFEED_MODELS").map_or_else(
        || Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target/models"),
        PathBuf::from,
    );
    let path = models.join(repository).join(file);
    if !path.exists() {
        let hub = env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".to_owned());
        let url = format!("{}/{repository}/resolve/main/{file}", hub.trim_end_matches('/'));
        download(&url, &path).with_context(|| format!("cannot download {url}"))?;
    }
    Ok(path)
}

#[allow(deprecated, reason = "the other provider is a C library that takes minutes to build")]
fn download(url: &str, path: &Path) -> Result<()> {
    // It fails only if there already is a provider.
    _ = rustls::crypto::ring::default_provider().install_default();
    let agent: Agent = Agent::config_builder()
        .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
        .timeout_connect(Some(Duration::from_secs(30)))
        .timeout_recv_response(Some(Duration::from_secs(300)))
        .build()
        .into();
    let body = agent.get(url).call()?.into_body();
    let bar = body.content_length().map_or_else(ProgressBar::no_length, ProgressBar::new);
    bar.set_style(ProgressStyle::with_template("downloading {wide_bar} {bytes}/{total_bytes}")?);

    // A broken download never takes the file's name.
    let folder = path.parent().context("the file has no folder")?;
    fs::create_dir_all(folder)?;
    let mut partial = NamedTempFile::new_in(folder)?;
    io::copy(&mut bar.wrap_read(body.into_reader()), &mut partial)?;
    bar.finish_and_clear();
    partial.persist(path)?;
    Ok(())
}
