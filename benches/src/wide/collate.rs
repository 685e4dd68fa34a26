//! Padding under each kind of rule, keyed samples, and the way back.

use std::{collections::HashMap, iter};

use anyhow::Result;
use ndarray::{Array2, Array3, s};
use tensorfeed::{
    collate::{Collator, Derived, Rule, collate, pad, pad_into},
    tensor::{DType, PadMode, Side, Tensor, impl_sample},
};

use super::{Case, Features};
use crate::{
    plain::{lines, make_room, pad_rows, refill, widened},
    row::Row,
};

struct Sentence {
    ids: Vec<u32>,
    tags: Vec<u8>,
    weight: f32,
}
impl_sample!(Sentence { ids, tags, weight });

pub(super) const FEATURES: Features = &[
    ("collate-typed", |case| {
        let texts = case.texts();
        case.making(|| pad::<i64>(&texts), || padded(texts.iter().map(|text| widened(text))))
    }),
    ("collate-tensors", |case| {
        let texts = case.texts();
        let (tensors, rule) = (Vec::from_iter(texts.iter().map(Tensor::from)), to_i64());
        case.filling(
            |out| pad_into(&tensors, &rule, out),
            |out| pad_rows(texts.iter().map(|text| widened(text)), out),
        )
    }),
    ("collate-left", |case| {
        by_rule(case, to_i64().side(Side::Left).value(-100).multiple(8), |text, width, out| {
            out.extend(iter::repeat_n(-100, width - text.len()));
            out.extend(widened(text));
        })
    }),
    ("collate-cut", |case| {
        by_rule(case, to_i64().width(48).cut(Side::Right), |text, width, out| {
            out.extend(widened(&text[..text.len().min(width)]));
            out.extend(iter::repeat_n(0, width.saturating_sub(text.len())));
        })
    }),
    ("collate-edge", |case| {
        by_rule(case, to_i64().mode(PadMode::Edge), |text, width, out| {
            out.extend(widened(text));
            out.extend(iter::repeat_n(i64::from(text[text.len() - 1]), width - text.len()));
        })
    }),
    ("collate-wrap", |case| {
        by_rule(case, to_i64().mode(PadMode::Wrap), |text, width, out| {
            for start in (0..width).step_by(text.len()) {
                out.extend(widened(&text[..text.len().min(width - start)]));
            }
        })
    }),
    ("collate-reflect", |case| {
        by_rule(case, to_i64().mode(PadMode::Reflect), |text, width, out| {
            let period = text.len() - 1;
            for (leg, start) in (0..width).step_by(period).enumerate() {
                let count = period.min(width - start);
                match leg % 2 {
                    0 => out.extend(widened(&text[..count])),
                    _ => out.extend(widened(&text[text.len() - count..]).rev()),
                }
            }
        })
    }),
    ("collate-time-major", |case| {
        let (texts, rule) = (case.texts(), to_i64().time_major());
        case.filling(
            |out| pad_into(&texts, &rule, out),
            |out| {
                let width = texts.iter().map(Vec::len).max().unwrap_or(0);
                make_room(out, width * texts.len());
                for time in 0..width {
                    out.extend(
                        texts.iter().map(|text| text.get(time).map_or(0, |&id| i64::from(id))),
                    );
                }
            },
        )
    }),
    ("collate-two-axes", |case| {
        let (images, rule) = (matrices(case), Rule::pad().axes([0, 1]));
        case.filling(
            |out| pad_into(&images, &rule, out),
            |out| {
                let height = images.iter().map(|image| image.nrows()).max().unwrap_or(0);
                let width = images.iter().map(|image| image.ncols()).max().unwrap_or(0);
                make_room(out, images.len() * height * width);
                for (index, image) in images.iter().enumerate() {
                    for line in lines(image) {
                        out.extend_from_slice(line);
                        out.resize(out.len() + width - line.len(), 0.0);
                    }
                    out.resize((index + 1) * height * width, 0.0);
                }
            },
        )
    }),
    ("collate-transposed", |case| {
        const BINS: usize = 12;
        let most = case.cells / BINS / 3;
        let frames = case.data.values(4, most / 2..=most);
        let spectra = Vec::from_iter(frames.iter().map(|&frames| case.data.matrix(BINS, frames)));
        let (views, rule) = (Vec::from_iter(spectra.iter().map(|bins| bins.t())), Rule::pad());
        case.filling(
            |out| pad_into(&views, &rule, out),
            |out| {
                let width = views.iter().map(|view| view.nrows()).max().unwrap_or(0);
                make_room(out, views.len() * width * BINS);
                for view in &views {
                    for time in 0..view.nrows() {
                        out.extend((0..BINS).map(|bin| view[[time, bin]]));
                    }
                    out.resize(out.len() + (width - view.nrows()) * BINS, 0.0);
                }
            },
        )
    }),
    ("collate-stack", |case| {
        let vectors =
            Vec::from_iter(lines(&case.data.matrix(case.cells / 64, 64)).map(<[f32]>::to_vec));
        let collator = Collator::new().default_rule(Rule::stack());
        case.filling(
            |out| collator.collate_into(&vectors, out),
            |out| {
                make_room(out, vectors.len() * 64);
                vectors.iter().for_each(|vector| out.extend_from_slice(vector));
            },
        )
    }),
    ("collate-structs", |case| {
        let sentence = |ids: Vec<u32>| Sentence {
            tags: ids.iter().map(|&id| id as u8).collect(),
            weight: ids[0] as f32,
            ids,
        };
        let sentences = Vec::from_iter(case.texts().into_iter().map(sentence));
        let collator = Collator::new()
            .rule("ids", to_i64())
            .rule("tags", to_i64().like("ids"))
            .derive("mask", Derived::mask("ids"));
        case.filling(
            |out| collator.collate_into(&sentences, out),
            |((ids, tags), (weights, mask))| {
                let each = || sentences.iter();
                pad_rows(each().map(|sentence| widened(&sentence.ids)), ids);
                pad_rows(each().map(|sentence| widened(&sentence.tags)), tags);
                refill(weights, each().map(|sentence| f64::from(sentence.weight)));
                pad_rows(each().map(|sentence| iter::repeat_n(1_i64, sentence.ids.len())), mask);
            },
        )
    }),
    ("collate-maps", |case| {
        let sample = |ids| HashMap::from([("ids".to_owned(), ids)]);
        let samples = Vec::from_iter(case.texts().into_iter().map(sample));
        case.making(
            || collate(&samples),
            || {
                let texts = Vec::from_iter(samples.iter().map(|sample| &sample["ids"]));
                padded(texts.iter().map(|text| text.iter().copied()))
            },
        )
    }),
    ("collate-mask", |case| {
        let ids = pad::<u32>(&case.texts())?;
        case.filling(
            |out| ids.mask_into(DType::Bool, out),
            |out| pad_rows(ids.lengths().iter().map(|&length| iter::repeat_n(true, length)), out),
        )
    }),
    ("collate-positions", |case| {
        let ids = pad::<u32>(&case.texts())?;
        case.filling(
            |out| ids.positions_into(0, DType::I64, out),
            |out| {
                pad_rows(ids.lengths().iter().map(|&length| (0..length).map(|at| at as i64)), out)
            },
        )
    }),
    ("collate-unpad", |case| {
        let ids = pad::<u32>(&case.data.texts(case.cells.min(100_000)))?;
        let hidden = Array3::from_shape_simple_fn((ids.lengths().len(), ids.width(), 2), || {
            case.data.value(0..=9_u8)
        });
        let row = |(row, &length): (usize, &usize)| hidden.slice(s![row, ..length, ..]);
        case.making(
            || ids.unpad(&hidden),
            || Vec::from_iter(ids.lengths().iter().enumerate().map(row)),
        )
    }),
];

fn to_i64() -> Rule {
    Rule::pad().dtype(DType::I64)
}

fn padded<T: Copy + Default>(
    rows: impl ExactSizeIterator<Item: ExactSizeIterator<Item = T>> + Clone,
) -> Vec<T> {
    let mut out = Vec::new();
    pad_rows(rows, &mut out);
    out
}

/// Texts under a rule, whose plain loop appends each one at the batch's width.
fn by_rule(
    case: &mut Case,
    rule: Rule,
    append: impl Fn(&[u32], usize, &mut Vec<i64>) + Sync,
) -> Result<Row> {
    let texts = case.texts();
    case.filling(
        |out| pad_into(&texts, &rule, out),
        |out| {
            let width = rule.width_for(texts.iter().map(Vec::len).max().unwrap_or(0));
            make_room(out, texts.len() * width);
            texts.iter().for_each(|text| append(text, width, out));
        },
    )
}

/// Four matrices that differ in both axes.
fn matrices(case: &mut Case) -> [Array2<f32>; 4] {
    [(); 4].map(|()| {
        let (rows, columns) = case.sides();
        case.data.matrix(rows / 2, columns / 2)
    })
}
