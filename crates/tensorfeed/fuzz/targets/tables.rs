//! Any JSON as a table, a vocabulary or their settings.

#![no_main]

use tensorfeed::remap::{AnyTable, RemapOptions, Table, Vocab, VocabBuilder};
use tensorfeed_fuzz::load;

libfuzzer_sys::fuzz_target!(|json: &[u8]| {
    if let Some(table) = load::<Table>(json) {
        // Enough keys for the path that takes them in blocks.
        let entries = table.entries();
        let (keys, ids): (Vec<_>, Vec<_>) = entries.iter().cycle().take(200).cloned().unzip();
        assert_eq!(table.remap(&keys).unwrap(), ids);
        _ = (table.remap(&["missing"]), table.remap(&[u64::MAX - 1]));
    }
    if let Some(builder) = load::<VocabBuilder>(json) {
        builder.count(["a", "b", "a"]).expect("a builder that loads can build");
    }
    if let Some(options) = load::<RemapOptions>(json) {
        _ = Table::new().default_id(0).remap_tensor(&[[1, 2], [3, 4]], options);
    }
    load::<Vocab>(json);
    load::<AnyTable<(char, u8)>>(json);
});
