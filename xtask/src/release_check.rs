//! `cargo xtask release-check`: uses each published crate as a stranger would.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::{engines, workspace::Workspace};

/// Engines, and the tools with which crates build or find C.
const NOT_BY_DEFAULT: [&str; 8] =
    ["rten", "ort", "openvino", "candle-core", "cc", "cmake", "bindgen", "pkg-config"];

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    version: String,
    /// An empty list if the package is not published.
    publish: Option<Vec<String>>,
    targets: Vec<Target>,
}

#[derive(Deserialize)]
struct Target {
    name: String,
    kind: Vec<String>,
    src_path: PathBuf,
    #[serde(default, rename = "required-features")]
    required_features: Vec<String>,
}

/// Where a stranger gets the crates.
enum Source {
    Git { url: String },
    Packaged { folder: PathBuf },
}

pub(crate) fn run(workspace: &Workspace) -> Result<()> {
    let changes =
        workspace.command("git").args(["status", "--porcelain", "--", "crates"]).read()?;
    ensure!(changes.is_empty(), "crates/ has uncommitted changes, which a release would lack");
    check_default_features(workspace)?;
    engines::set_up_all(workspace)?;

    let metadata = workspace.cargo("metadata --no-deps --format-version 1").read()?;
    let mut packages = serde_json::from_str::<Metadata>(&metadata)?.packages;
    packages.retain(|package| package.publish.is_none());

    let outside = workspace.shell.create_temp_dir()?;
    let git = Source::Git { url: format!("file://{}", workspace.root.display()) };
    for source in [git, unpack(workspace, &packages, outside.path())?] {
        for package in &packages {
            run_examples(workspace, package, &source, &packages, outside.path())?;
        }
    }
    println!("{} crates run from a git URL and as packaged", packages.len());
    Ok(())
}

fn check_default_features(workspace: &Workspace) -> Result<()> {
    let tree =
        workspace.cargo("tree --package tensorfeed --edges normal,build --prefix none").read()?;
    for name in tree.lines().filter_map(|line| line.split(' ').next()) {
        ensure!(
            !NOT_BY_DEFAULT.contains(&name) && !name.ends_with("-sys"),
            "the default features of tensorfeed bring in {name}"
        );
    }
    Ok(())
}

/// Runs `cargo package`, and unpacks what it made into `folder`.
fn unpack(workspace: &Workspace, packages: &[Package], folder: &Path) -> Result<Source> {
    // Running the examples verifies more than cargo's own build would.
    let names = packages.iter().flat_map(|package| ["--package", &package.name]);
    workspace.cargo("package --no-verify").args(names).run()?;
    for Package { name, version, .. } in packages {
        let archive = workspace.target.join(format!("package/{name}-{version}.crate"));
        workspace.command("tar").arg("-xzmf").arg(archive).arg("-C").arg(folder).quiet().run()?;
    }
    Ok(Source::Packaged { folder: folder.to_owned() })
}

/// Makes a project whose programs are the examples of `package`, and runs each.
fn run_examples(
    workspace: &Workspace,
    package: &Package,
    source: &Source,
    packages: &[Package],
    outside: &Path,
) -> Result<()> {
    let examples: Vec<_> = package.targets.iter().filter(|target| target.is_sample()).collect();
    ensure!(!examples.is_empty(), "{} has no example", package.name);
    let shell = &workspace.shell;
    let project = outside.join(format!("uses-{}", package.name));
    shell.remove_path(&project)?;
    shell.write_file(project.join("Cargo.toml"), manifest(package, source, packages))?;
    let programs = shell.create_dir(project.join("src/bin"))?;
    let _in_project = shell.push_dir(&project);
    for example in examples {
        shell.copy_file(&example.src_path, programs.join(format!("{}.rs", example.name)))?;
        let features = example.required_features.iter();
        workspace
            .cargo(&format!("run --quiet --bin {}", example.name))
            .args(features.map(|feature| format!("--features={}/{feature}", package.name)))
            // The adapters' examples take a model. This one is a single `Relu`.
            .arg(workspace.root.join("xtask/relu.onnx"))
            .env("CARGO_TARGET_DIR", workspace.target.join("release-check"))
            .ignore_stdout()
            .run()
            .with_context(|| format!("{} does not work outside the checkout", package.name))?;
    }
    Ok(())
}

impl Target {
    /// An example in one file. Those with a folder of their own are the project's tools.
    fn is_sample(&self) -> bool {
        self.kind == ["example"]
            && self.src_path.parent().is_some_and(|dir| dir.ends_with("examples"))
    }
}

/// The manifest of a project that depends on `package` alone.
fn manifest(package: &Package, source: &Source, packages: &[Package]) -> String {
    let Package { name, version, .. } = package;
    let mut lines = vec![
        format!("[package]\nname = 'uses-{name}'\nedition = '2024'"),
        "[workspace]\n[profile.dev]\ndebug = false\n[dependencies]".to_owned(),
        match source {
            Source::Git { url } => format!("{name} = {{ git = '{url}' }}"),
            Source::Packaged { .. } => format!("{name} = '{version}'"),
        },
    ];
    if let Source::Packaged { folder } = source {
        lines.push("[patch.crates-io]".to_owned());
        lines.extend(packages.iter().map(|Package { name, version, .. }| {
            format!("{name} = {{ path = '{}/{name}-{version}' }}", folder.display())
        }));
    }
    lines.join("\n")
}
