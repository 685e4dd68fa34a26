//! The program, as people run it.

use std::fs;
use std::net::TcpListener;
use std::process::Command;

use anyhow::Result;
use tensorfeed_examples::engines::EngineKind;
use tensorfeed_examples::minilm::MiniLm;

use crate::{assert_close, embed_alone};

struct Ran {
    succeeded: bool,
    out: String,
    errors: String,
}

fn demo(contents: &[u8], configure: impl FnOnce(&mut Command) -> &mut Command) -> Result<Ran> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("in.txt"), contents)?;
    let mut command = Command::new(env!("CARGO_BIN_EXE_demo"));
    let output = configure(command.current_dir(folder.path())).output()?;
    let (out, errors) = (String::from_utf8(output.stdout)?, String::from_utf8(output.stderr)?);
    Ok(Ran { succeeded: output.status.success(), out, errors })
}

fn embeddings(contents: &str, engine: EngineKind) -> Result<(Vec<Vec<f32>>, String)> {
    let arguments = ["in.txt", "--json", "--engine", &engine.to_string()];
    let ran = demo(contents.as_bytes(), |command| command.args(arguments))?;
    assert!(ran.succeeded, "{}", ran.errors);
    Ok((ran.out.lines().map(serde_json::from_str).collect::<Result<_, _>>()?, ran.errors))
}

fn assert_refused(ran: &Ran, cause: &str) {
    assert!(!ran.succeeded && ran.out.is_empty(), "{}", ran.out);
    assert!(ran.errors.lines().count() == 1 && ran.errors.contains(cause), "{}", ran.errors);
}

#[test]
fn json_has_one_array_for_each_line_on_every_engine() -> Result<()> {
    let (files, long) = (MiniLm::fetch()?, "word ".repeat(300));
    let lines = ["The cat sleeps.", "", &long, "Привет, 世界"];
    let alone = embed_alone(&files, &files.tokenize(&lines)?.ids)?;
    for engine in EngineKind::ALL {
        let (embeddings, summary) = embeddings(&lines.join("\n"), engine)?;
        assert_close(&embeddings, &alone);
        assert!(summary.contains("1 cut at 256 tokens"), "{summary}");
    }
    Ok(())
}

#[test]
fn a_file_as_people_save_it_reads_like_a_clean_one() -> Result<()> {
    let (clean, _) = embeddings("one\n\ntwo\n", EngineKind::Ort)?;
    assert_eq!(clean.len(), 3);
    assert_eq!(embeddings("\u{feff}one\r\n\r\ntwo", EngineKind::Ort)?.0, clean);
    assert_eq!(embeddings("", EngineKind::Ort)?.0.len(), 0);
    Ok(())
}

#[test]
fn blank_lines_at_the_end_keep_their_rows_and_are_named() -> Result<()> {
    let (clean, summary) = embeddings("one\n\ntwo\n", EngineKind::Ort)?;
    assert!(!summary.contains("blank"), "{summary}");
    let (rows, summary) = embeddings("one\n\ntwo\n\n \n", EngineKind::Ort)?;
    assert_eq!(rows.len(), 5);
    assert_close(&rows[..3], &clean);
    assert!(summary.contains("blank from line 4"), "{summary}");
    Ok(())
}

#[test]
fn neighbours_are_shown_as_plain_text() -> Result<()> {
    let text = b"The cat sleeps.\nTaxes are due.\nA kitten \x1b[2J naps.\n";
    let ran = demo(text, |command| command.args(["in.txt", "--engine", "ort"]))?;
    let shown = Vec::from_iter(ran.out.lines().take(2).map(|line| &line[7..]));
    assert_eq!(shown, ["The cat sleeps.", "A kitten  [2J naps."]);
    Ok(())
}

#[test]
fn bad_input_gives_one_clear_line() -> Result<()> {
    assert_refused(&demo(b"", |it| it.arg("none.txt"))?, "cannot read none.txt");
    assert_refused(&demo(b"", |it| it.args(["--model", "."]))?, ". has no model.onnx");
    for (contents, cause) in [
        (&b"one\ncaf\xe9\n"[..], "not UTF-8 text, from line 2"),
        (b"\xff\xfeo\0n\0e\0", "not UTF-8 text, from line 1"),
        (b"o\0n\0e\0", "not UTF-8 text, from line 1"),
        (b"one\rtwo\r", "carriage return"),
    ] {
        assert_refused(&demo(contents, |it| it.arg("in.txt"))?, cause);
    }
    Ok(())
}

#[test]
fn a_hub_that_hangs_up_gives_one_clear_line() -> Result<()> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let hub = format!("http://{}", listener.local_addr()?);
    std::thread::spawn(move || listener.incoming().for_each(drop));
    let settings = [("HF_ENDPOINT", &hub[..]), ("TENSORFEED_MODELS", "models"), ("NO_PROXY", "*")];
    assert_refused(&demo(b"", |it| it.envs(settings))?, &format!("cannot download {hub}"));
    Ok(())
}
