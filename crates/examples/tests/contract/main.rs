//! What every engine must do, checked on the three real ones. Run it with
//! `cargo xtask with-engines cargo test -p tensorfeed-examples --test contract`.

/// Turns each function of an `EngineKind` into three tests, one for each engine.
macro_rules! on_every_engine {
    ($($name:ident),* $(,)?) => {$(
        mod $name {
            use tensorfeed_examples::engines::EngineKind;

            #[test]
            fn rten() {
                super::$name(EngineKind::Rten);
            }

            #[test]
            fn ort() {
                super::$name(EngineKind::Ort);
            }

            #[test]
            fn openvino() {
                super::$name(EngineKind::Openvino);
            }
        }
    )*};
}

mod allocations;
mod calls;
mod dtypes;
mod libraries;
mod memory;
mod misuse;
mod models;
mod natives;
mod signatures;
mod text;
