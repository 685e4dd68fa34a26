use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use tensorfeed_shape::{AxisPattern, Pattern, ShapeError, Sizes};

use crate::generate::{config, indices};

/// A word, with the name and the bounds that it stands for.
type Word = (&'static str, Option<&'static str>, usize, usize);

const WORDS: [Word; 9] = [
    ("_", None, 0, usize::MAX),
    ("0", None, 0, 0),
    ("2", None, 2, 2),
    ("1..", None, 1, usize::MAX),
    ("..=1", None, 0, 1),
    ("n", Some("n"), 0, usize::MAX),
    ("n:1..=2", Some("n"), 1, 2),
    ("'it''s: a + b'", Some("it's: a + b"), 0, usize::MAX),
    ("'n':1", Some("n"), 1, 1),
];

/// The words, and where a `...` goes among them.
fn words() -> impl Strategy<Value = (Vec<Word>, Option<usize>)> {
    vec(select(&WORDS[..]), 0..=3)
        .prop_flat_map(|words| (Just(words.clone()), proptest::option::of(0..=words.len())))
}

fn pattern((words, ellipsis): &(Vec<Word>, Option<usize>)) -> Pattern {
    let mut words = Vec::from_iter(words.iter().map(|word| word.0));
    ellipsis.inspect(|&position| words.insert(position, "..."));
    parse(&words.join(" \t"))
}

fn parse(text: &str) -> Pattern {
    text.parse().unwrap()
}

/// Every shape up to rank 4 with sizes up to 2.
fn shapes() -> Vec<Vec<usize>> {
    (0..=4).flat_map(|rank| Vec::from_iter(indices(&[3; 4][..rank]))).collect()
}

fn plain_match(
    (words, ellipsis): &(Vec<Word>, Option<usize>),
    shape: &[usize],
    names: bool,
) -> bool {
    let mut sizes = shape.to_vec();
    if let (Some(start), Some(extra)) = (*ellipsis, shape.len().checked_sub(words.len())) {
        sizes.drain(start..start + extra);
    }
    let axes = || words.iter().zip(&sizes);
    sizes.len() == words.len()
        && axes().all(|(&(_, name, min, max), size)| {
            let tied = |(other, own): (&Word, _)| name.is_none() || other.1 != name || own == size;
            (min..=max).contains(size) && (!names || axes().all(tied))
        })
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn a_pattern_matches_what_its_words_say(words in words()) {
        let pattern = pattern(&words);
        for shape in shapes() {
            prop_assert_eq!(pattern.check(&shape).is_ok(), plain_match(&words, &shape, true), "{:?}", shape);
        }
    }

    #[test]
    fn an_intersection_keeps_the_bounds_of_both(ours in words(), theirs in words()) {
        let both = pattern(&ours).intersect(&pattern(&theirs));
        for shape in shapes() {
            let expected = plain_match(&ours, &shape, false) && plain_match(&theirs, &shape, false);
            let within = |both: &Pattern| both.expand(shape.len()).is_some_and(|axes| {
                axes.zip(&shape).all(|(axis, size)| axis.bounds().contains(size))
            });
            match &both {
                Ok(both) => prop_assert_eq!(within(both), expected, "{:?}", shape),
                Err(_) => prop_assert!(!expected || (ours.1.is_some() && theirs.1.is_some())),
            }
        }
    }

    #[test]
    fn any_name_survives_text_and_json(name in "[a_1 ':.=\t猫]{0,6}", min in 0..3_usize, more in 0..3_usize) {
        let axes = [AxisPattern::FREE, AxisPattern::bounded(min..=min + more).unwrap()];
        let pattern = Pattern::new(axes.map(|axis| axis.named(&name))).unwrap();
        prop_assert_eq!(&parse(&pattern.to_string()), &pattern);
        let json = serde_json::to_string(&pattern).unwrap();
        prop_assert_eq!(serde_json::from_str::<Pattern>(&json).unwrap(), pattern);
    }

    #[test]
    fn any_text_is_refused_or_prints_as_itself(text in r"(\.\.|\.\.=|\.\.\.|[ :'_an0-9é+-]){0,8}") {
        if let Ok(pattern) = text.parse::<Pattern>() {
            prop_assert_eq!(parse(&pattern.to_string()), pattern);
        }
    }
}

#[test]
fn a_malformed_word_is_named() {
    for word in
        ["-1", "1..5", "..", "a:", ":3", "a:b", "'open", "''", "a,", "1.5", "99999999999999999999"]
    {
        assert_eq!(
            format!("n {word}").parse::<Pattern>(),
            Err(ShapeError::Syntax { word: word.into() })
        );
    }
    assert_eq!("... n ...".parse::<Pattern>(), Err(ShapeError::Syntax { word: "...".into() }));
    assert_eq!("3..=2".parse::<Pattern>(), Err(ShapeError::Bounds { min: 3, max: 2 }));
    assert!(serde_json::from_str::<Pattern>(r#""3..=2""#).is_err());
}

#[test]
fn a_pattern_has_at_most_64_axes() {
    assert_eq!(parse(&format!("... {}", "_ ".repeat(64))).axes().len(), 64);
    for text in ["_ ".repeat(65), format!("... {}", "_ ".repeat(65)), "_ ".repeat(100_000)] {
        assert_eq!(text.parse::<Pattern>(), Err(ShapeError::RankLimit));
    }
    assert_eq!(Pattern::new(std::iter::repeat(AxisPattern::FREE)), Err(ShapeError::RankLimit));
}

#[test]
fn a_failed_match_binds_no_name() {
    let (first, second) = (parse("batch"), parse("seq batch"));
    let mut sizes = Sizes::new();
    sizes.bind(&first, &[2]).unwrap();
    let error = sizes.bind(&second, &[7, 3]).unwrap_err();
    assert_eq!(error, ShapeError::Name { axis: 1, name: "batch".into(), expected: 2, found: 3 });
    assert_eq!((sizes.get("batch"), sizes.get("seq")), (Some(2), None));
}

#[test]
fn a_mismatch_says_what_was_expected_and_found() {
    let pattern = parse("batch seq:..=512");
    let message = |shape: &[usize]| pattern.check(shape).unwrap_err().to_string();
    assert_eq!(message(&[2]), "expected a shape like [batch seq:..=512], found [2], of rank 1");
    assert_eq!(message(&[2, 513]), "expected axis 1 to be seq:..=512, found size 513");
}
