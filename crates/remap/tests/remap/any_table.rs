//! Keys of any hashable type.

use tensorfeed_remap::AnyTable;

use crate::assert_refused;

#[test]
fn keys_are_looked_up_changed_and_counted() {
    let mut table = AnyTable::from_pairs([(('a', true), 1), (('b', false), -2)]).unwrap();
    assert_eq!(table.insert(('a', true), 3).unwrap(), Some(1));
    assert_eq!(table.remap([('b', false), ('a', true)].iter()).unwrap(), [-2, 3]);
    assert_eq!(table.remove(&('b', false)), Some(-2));

    let mut ids: Vec<i8> = Vec::new();
    let misses = table.default_id(9).remap_into([('b', false), ('a', true)], &mut ids).unwrap();
    assert_eq!((misses, ids), (1, vec![9, 3]));
}

#[test]
fn errors_name_the_key() {
    let table = AnyTable::from_pairs([('a', 300)]).unwrap();
    let message =
        "key \"'b'\" at index [1] is not in the table, which has no default id or buckets";
    assert_refused(table.remap("ab".chars()), message);
    let message = "id 300 of key \"'a'\" at index [0] does not fit u8";
    assert_refused(table.remap_into(['a'], &mut vec![0_u8]), message);
    assert_refused(AnyTable::from_pairs([('a', 1), ('a', 2)]), "key \"'a'\" has two ids, 1 and 2");
}
