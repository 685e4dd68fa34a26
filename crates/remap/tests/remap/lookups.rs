//! Inputs, outputs, misses and errors of a table.

use std::borrow::Cow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use tensorfeed_remap::ndarray::{Array2, array, s};
use tensorfeed_remap::{
    AsTensor, DType, KeyKind, RemapError, RemapOptions, Scalar, Table, Tensor, TensorError,
};

use crate::assert_refused;

/// On both sides of the sizes at which blocks and threads start.
const LENGTHS: [usize; 10] = [1, 33, 127, 128, 129, 2047, 2048, 2049, 2113, 90_001];

fn animals() -> Table {
    Table::from_keys(["ant", "bee", "cat"]).unwrap()
}

#[test]
fn text_of_any_type() {
    let table = animals();
    assert_eq!(table.remap(&["cat", "ant"]).unwrap(), [2, 0]);
    assert_eq!(table.remap(&[String::from("bee")]).unwrap(), [1]);
    assert_eq!(table.remap(&[Cow::from("bee")]).unwrap(), [1]);
    assert_eq!(table.remap_iter([Rc::<str>::from("cat")]).unwrap(), [2]);
    assert_eq!(table.remap_iter("bee cat".split(' ')).unwrap(), [1, 2]);
    assert_eq!(table.remap(&[""; 0]).unwrap(), [0; 0]);
}

#[test]
fn integers_match_by_value() {
    let mut table = Table::from_pairs([(u64::MAX, 1), (255, 2)]).unwrap().default_id(0);
    for len in [1, 200] {
        assert_eq!(table.remap(&vec![-1_i64; len]).unwrap(), vec![0; len]);
        assert_eq!(table.remap(&vec![-1_i8; len]).unwrap(), vec![0; len]);
        assert_eq!(table.remap(&vec![255_u8; len]).unwrap(), vec![2; len]);
        assert_eq!(table.remap(&vec![u64::MAX; len]).unwrap(), vec![1; len]);
    }
    table.insert(-1_i16, 3).unwrap();
    assert_eq!(table.remap(&[-1_isize; 200]).unwrap(), [3; 200]);
}

#[test]
fn every_length_in_every_form_of_table() {
    for (stride, len) in [1, 1 << 40].into_iter().flat_map(|s| LENGTHS.map(|len| (s, len as i64))) {
        let table = Table::from_pairs((0..900).map(|key| (key * stride, -key))).unwrap();
        let keys: Vec<i64> = (0..len).map(|at| at * 7 % 1000).collect();
        let expected: Vec<_> = keys.iter().map(|&k| if k < 900 { -k as i16 } else { 5 }).collect();
        let keys: Vec<_> = keys.iter().map(|key| key * stride).collect();
        let mut ids: Vec<i16> = Vec::new();
        let misses = table.default_id(5).remap_into(&keys, &mut ids).unwrap();
        assert_eq!(misses, expected.iter().filter(|&&id| id == 5).count());
        assert_eq!(ids, expected);
    }
}

#[test]
fn the_first_fault_is_named_and_the_output_is_empty() {
    let table = Table::from_pairs([(0, 1), (1, 300)]).unwrap();
    for len in LENGTHS.into_iter().skip(1) {
        let (mut keys, mut ids) = (vec![0; len], vec![9_u8]);
        [keys[len - 9], keys[len - 2]] = [2, 1];
        let missing = RemapError::Missing { key: 2.into(), index: vec![len - 9] };
        assert_eq!(table.remap_into(&keys, &mut ids), Err(missing));
        assert!(ids.is_empty());

        keys[len - 10] = 1;
        let message = format!("id 300 of key 1 at index [{}] does not fit u8", len - 10);
        assert_refused(table.remap_into(&keys, &mut ids), &message);
        assert!(ids.is_empty());
    }
}

#[test]
fn a_conversion_that_panics_leaves_no_earlier_ids() {
    struct Fatal;
    impl AsTensor for Fatal {
        fn as_tensor(&self) -> Result<Tensor<'_>, TensorError> {
            panic!()
        }
    }
    let mut ids = Tensor::from(vec![1]);
    let call = AssertUnwindSafe(|| animals().remap_tensor_into(&Fatal, DType::I32, &mut ids));
    assert!(catch_unwind(call).is_err() && ids.is_empty());
}

#[test]
fn ids_at_the_ends_of_each_dtype() {
    let powers = [0, 7, 8, 15, 16, 31, 32, 63].map(|bits| 1_i128 << bits);
    let around = |power: i128| {
        [-257, -256, -1, 0].into_iter().flat_map(move |d| [power + d, -power - d - 1])
    };
    for id in powers.into_iter().flat_map(around).filter_map(|id| i64::try_from(id).ok()) {
        let table = Table::from_pairs([(3, id)]).unwrap();
        for dtype in DType::ALL.into_iter().filter(|dtype| dtype.is_integer()) {
            let expected = Tensor::from(vec![id]).cast(dtype).ok();
            assert_eq!(table.remap_tensor(&[3], dtype).ok(), expected, "{id} as {dtype}");
        }
    }
}

#[test]
fn an_output_keeps_its_memory() {
    let (table, mut ids, mut tensor) = (animals(), Vec::<u16>::new(), Tensor::default());
    let keys = vec![String::from("cat"); 500];
    table.remap_into(&keys, &mut ids).unwrap();
    table.remap_tensor_into(&keys, DType::U16, &mut tensor).unwrap();
    let addresses = (ids.as_ptr(), tensor.as_slice::<u16>().unwrap().as_ptr());
    for len in [3, 400] {
        table.remap_into(&keys[..len], &mut ids).unwrap();
        table.remap_tensor_into(&keys[..len], DType::U16, &mut tensor).unwrap();
        assert_eq!((ids.as_ptr(), tensor.as_slice::<u16>().unwrap().as_ptr()), addresses);
    }
}

#[test]
fn keys_of_the_wrong_kind_are_not_misses() {
    let mut table = animals().default_id(0);
    let message = "the table has text keys, found integer keys";
    assert_refused(table.remap(&[1]), message);
    assert_refused(table.remap(&[1; 200]), message);
    assert_refused(table.remap_tensor(&[1; 0], DType::I64), message);
    assert_refused(table.insert(1, 1), message);
    assert_refused(Table::from_keys([Scalar::from("a"), Scalar::from(1)]), message);
    let floats = table.remap_tensor(&[1.0_f32], DType::I64);
    assert_refused(floats, "keys must be text or integers, found f32");
    assert_refused(
        Table::new().remap(&[Scalar::from(true)]),
        "keys must be text or integers, found bool",
    );
    assert_eq!(table, animals().default_id(0));
}

#[test]
fn an_empty_table_takes_either_kind() {
    let mut table = Table::from_keys(["a"]).unwrap().default_id(4);
    table.remove("a");
    assert_eq!(table.remap(&[1; 200]).unwrap(), table.remap(&["a"; 200]).unwrap());
    table.insert(1, 2).unwrap();
    assert_eq!(table.kind(), Some(KeyKind::Integer));
}

#[test]
fn building_drops_nothing() {
    assert_refused(Table::from_keys(["a", "b", "a"]), "key \"a\" has two ids, 0 and 2");
    assert_eq!(Table::from_pairs([("a", 1), ("a", 1)]).unwrap().len(), 1);
    let message = "the id of key 1 must be an integer that fits i64, found 18446744073709551615";
    assert_refused(Table::from_pairs([(1, u64::MAX)]), message);
    let too_wide = Table::from_keys([Scalar::Int(1 << 64)]);
    assert_eq!(too_wide, Err(RemapError::KeyRange { key: 1 << 64 }));
}

#[test]
fn endless_input_is_an_error() {
    assert!(matches!(Table::from_keys(0_u64..), Err(RemapError::Allocation { .. })));
    let endless = std::iter::repeat("cat");
    assert!(matches!(animals().remap_iter(endless), Err(RemapError::Allocation { .. })));
}

#[test]
fn ids_for_misses_must_fit_even_if_nothing_misses() {
    let message = "id -1, which a missing key would get, does not fit u8";
    assert_refused(animals().default_id(-1).remap_into(&["cat"], &mut vec![0_u8]), message);
    let table = animals().buckets(200, 57).unwrap();
    let message = "id 256, which a missing key would get, does not fit u8";
    assert_refused(table.remap_tensor(&["cat"], DType::U8), message);
}

#[test]
fn buckets_are_checked() {
    let message = "expected at least 1 bucket and ids that fit i64, found 0 from id 3";
    assert_refused(animals().buckets(3, 0), message);
    assert!(animals().buckets(i64::MAX, 2).is_err());
    assert_eq!(animals().buckets(i64::MAX, 1).unwrap().remap(&["x"]).unwrap(), [i64::MAX]);
}

/// The values are those of the reference C implementation of XXH3.
#[test]
fn the_bucket_hash_never_changes() {
    let table = Table::new().buckets(10, 1_000_000_007).unwrap();
    let texts = ["", "okapi", "猫", &"long ".repeat(60)];
    assert_eq!(table.remap(&texts).unwrap(), [772_653_922, 827_886_139, 244_664_510, 922_944_555]);
    assert_eq!(table.remap(&[0, 7, -1]).unwrap(), [147_546_856, 865_463_702, 124_457_283]);
    assert_eq!(table.remap(&[7_u64, u64::MAX]).unwrap(), [865_463_702, 879_935_308]);
}

#[test]
fn tensors_keep_their_shape_in_any_layout() {
    let table = Table::from_pairs((0..600).map(|key| (key, key + 1))).unwrap();
    let texts = Table::from_pairs((0..600).map(|key| (key.to_string(), key + 1))).unwrap();
    let keys = Array2::from_shape_fn((20, 30), |(row, column)| (row * 30 + column) as i32);
    let words = keys.map(i32::to_string);
    for cut in [s![.., ..], s![..;-1, ..;3], s![..0, ..], s![3..4, ..]] {
        let expected = Tensor::from(keys.slice(cut).t().map(|key| key + 1));
        assert_eq!(table.remap_tensor(&keys.slice(cut).t(), DType::I32).unwrap(), expected);
        assert_eq!(texts.remap_tensor(&words.slice(cut).t(), DType::I32).unwrap(), expected);
    }
    assert_eq!(table.remap_tensor(&4, DType::U8).unwrap(), Tensor::scalar(5_u8));
}

#[test]
fn every_pair_of_integer_dtypes() {
    let table = Table::from_pairs([(5, 127), (100, 0)]).unwrap();
    let integers = || DType::ALL.into_iter().filter(|dtype| dtype.is_integer());
    for (from, to) in integers().flat_map(|from| integers().map(move |to| (from, to))) {
        let ids = table.remap_tensor(&Tensor::from(&[100, 5]).cast(from).unwrap(), to).unwrap();
        assert_eq!(ids, Tensor::from(&[0, 127]).cast(to).unwrap());
    }
    assert_refused(
        table.remap_tensor(&[5], DType::F32),
        "ids must have an integer dtype, found f32",
    );
}

#[test]
fn columns() {
    let (table, keys) = (Table::from_keys([7, 8, 9]).unwrap(), array![[9, 7], [1, 8]]);
    let options = RemapOptions::default();
    assert_eq!(table.remap_tensor(&keys, options.column(1)).unwrap(), Tensor::from(&[0_i64, 1]));
    let ids = table.remap_tensor(&keys, options.column(-1).as_column()).unwrap();
    assert_eq!(ids, Tensor::from(array![[0_i64], [1]]));

    let missing = Err(RemapError::Missing { key: 1.into(), index: vec![1, 0] });
    assert_eq!(table.remap_tensor(&keys, options.column(-2)), missing);
    assert_eq!(table.remap_tensor(&keys, options.as_column()), missing);

    let mut ids = Tensor::from(vec![1]);
    let message = "expected a 2-D tensor with a column -3, found shape [2, 2]";
    assert_refused(table.remap_tensor_into(&keys, options.column(-3), &mut ids), message);
    assert!(ids.is_empty());
    let message = "expected a 2-D tensor with a column 0, found shape [1]";
    assert_refused(table.remap_tensor(&[7], options.column(0)), message);
}

#[test]
fn a_huge_broadcast_is_an_error() {
    let (number, word) = (array![7], array![String::from("cat")]);
    let shape = (1 << 30, 1 << 28);
    let numbers = Table::from_keys([7]).unwrap();
    assert!(numbers.remap_tensor(&number.broadcast(shape).unwrap(), DType::I64).is_err());
    assert!(animals().remap_tensor(&word.broadcast(shape).unwrap(), DType::I64).is_err());
}

#[test]
fn a_message_shows_any_script_and_abridges() {
    let message = |key: &str| animals().remap(&[key]).unwrap_err().to_string();
    assert_eq!(
        message("हिंदी\n"),
        "key \"हिंदी\\n\" at index [0] is not in the table, which has no default id or buckets"
    );
    assert!(message(&"x".repeat(10_000)).len() < 300);
}
