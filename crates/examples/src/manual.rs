//! The manual, whose Rust snippets run as doctests.

#[doc = include_str!("../../../README.md")]
struct Readme;

#[doc = include_str!("../../../docs/engines.md")]
struct Engines;

#[doc = include_str!("../../../docs/guide.md")]
struct Guide;

#[doc = include_str!("../../../docs/from-python.md")]
struct FromPython;

#[doc = include_str!("../../../docs/architecture.md")]
struct Architecture;

#[doc = include_str!("../../../docs/contributing.md")]
struct Contributing;
