//! Seeded inputs.

use std::fmt;
use std::iter::zip;

use tensorfeed_core_tensor::ndarray::{ArrayView, IxDyn, ShapeBuilder};
use tensorfeed_core_tensor::{CastMode, DType, PadMode, Scalar, Side, Tensor, with_dtype};

use crate::reference::{Plain, Rule, convert};

pub(crate) const MODES: [CastMode; 2] = [CastMode::Checked, CastMode::Lossy];

pub(crate) fn numbers() -> impl Iterator<Item = DType> {
    DType::ALL.into_iter().filter(|&dtype| dtype != DType::Str)
}

/// The values of a dtype at and next to every power of two and every type's limits.
pub(crate) fn edges(dtype: DType) -> Vec<Scalar> {
    let integers = (0..=64).flat_map(|bits| (-2..=2).map(move |step| (1i128 << bits) + step));
    let integers: Vec<_> = integers.chain([65504, 65519, 65520]).flat_map(|n| [n, -n]).collect();
    let limits = [f32::MAX.into(), 3.4028235677973366e38, 3.39e38, f64::MAX, f64::INFINITY];
    let small = [0.5, 1.5, 2.5, 127.5, 255.5, 6e-8, 2.9802322387695312e-8, 1e-40, 1e-45, f64::NAN];
    let floats = integers.iter().map(|&n| n as f64).chain(limits).chain(small);
    let floats = floats.flat_map(|x| [x, -x, x.next_up(), x.next_down()]);
    let floats =
        floats.flat_map(|x| [x, (x as f32).next_up().into(), (x as f32).next_down().into()]);
    let all = integers.iter().map(|&n| Scalar::Int(n)).chain(floats.map(Scalar::Float));
    let mut values: Vec<_> = all.map(|value| convert(&value, dtype).0).collect();
    values.sort_by_cached_key(Scalar::to_string);
    values.dedup_by_key(|value| value.to_string());
    values
}

/// A tensor in some layout, and its values.
pub(crate) struct Input {
    pub(crate) plain: Plain,
    strides: Vec<isize>,
    memory: Tensor<'static>,
}

impl Input {
    pub(crate) fn tensor(&self) -> Tensor<'_> {
        let strides: Vec<_> = self.strides.iter().map(|&stride| stride as usize).collect();
        let layout = IxDyn(&self.plain.shape).strides(IxDyn(&strides));
        with_dtype!(self.plain.dtype, T => {
            ArrayView::from_shape(layout, self.memory.as_slice::<T>().unwrap()).unwrap().into()
        })
    }
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{:?} with strides {:?}", self.plain.dtype, self.plain.shape, self.strides)
    }
}

/// A linear congruential generator, which is quick in a debug build too.
pub(crate) struct Draw(u64);

/// Runs `case` once for each seed below `count`.
pub(crate) fn cases(count: u64, mut case: impl FnMut(&mut Draw)) {
    (0..count).for_each(|seed| case(&mut Draw(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15))));
}

impl Draw {
    pub(crate) fn up_to(&mut self, most: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (((self.0 >> 32) * (most as u64 + 1)) >> 32) as usize
    }

    pub(crate) fn one_in(&mut self, count: usize) -> bool {
        self.up_to(count - 1) == 0
    }

    pub(crate) fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.up_to(choices.len() - 1)].clone()
    }

    pub(crate) fn order(&mut self, rank: usize) -> Vec<usize> {
        let mut order: Vec<_> = (0..rank).collect();
        (0..rank).for_each(|axis| order.swap(axis, self.up_to(axis)));
        order
    }

    /// The same dtype, one of the same kind, or rarely any.
    pub(crate) fn target(&mut self, from: DType) -> DType {
        match self.up_to(40) {
            0 => self.pick(&DType::ALL),
            _ if from == DType::Str || self.one_in(3) => from,
            _ => self.pick(&Vec::from_iter(numbers())),
        }
    }

    /// Rank 0 to 6, with at most `len` elements, and sizes around those of vectors and tiles.
    pub(crate) fn shape(&mut self, len: usize) -> Vec<usize> {
        let mut room = len;
        let rank = self.pick(&[0, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 5, 6]);
        let mut size = |_| {
            let size = match self.up_to(30) {
                0 => 0,
                roll if roll < 8 + 3 * rank => 1 + self.up_to(4),
                _ => (4 << self.up_to(12 / rank)) + self.up_to(2) - 1,
            };
            let size = size.min(room);
            room /= size.max(1);
            size
        };
        let sizes: Vec<_> = (0..rank).map(&mut size).collect();
        self.order(rank).into_iter().map(|axis| sizes[axis]).collect()
    }

    /// Values that `to` holds too, in most inputs all of them.
    fn values(&mut self, dtype: DType, to: DType, len: usize) -> Vec<Scalar> {
        let value = |number: usize| match dtype {
            DType::Str => Scalar::Text(format!("text {number}")),
            _ if to == DType::Bool => convert(&Scalar::Int(number as i128 % 2), dtype).0,
            _ => convert(&Scalar::Int(number as i128), dtype).0,
        };
        let choices: Vec<_> = (0..len.min(127)).map(value).collect();
        let mut values: Vec<_> = (0..len).map(|_| self.pick(&choices)).collect();
        if len > 0 && dtype != DType::Str && self.one_in(4) {
            for _ in 0..3 {
                let odd = self.pick(&[-1.0, 0.5, 2049.0, 1e30, 1e300, f64::INFINITY, f64::NAN]);
                values[self.up_to(len - 1)] = convert(&Scalar::Float(odd), dtype).0;
            }
        }
        values
    }

    /// Contiguous, or any mix of transposed, reversed, stepped and broadcast. Its memory ends with
    /// its elements, so that a sanitizer sees a read past them.
    pub(crate) fn input(&mut self, dtype: DType, to: DType, shape: &[usize]) -> Input {
        let rank = shape.len();
        let order = if self.one_in(3) { self.order(rank) } else { (0..rank).collect() };
        let irregular = self.one_in(2);
        let (mut strides, mut span, mut first) = (vec![0; rank], 1, 0);
        for &axis in order.iter().rev().filter(|_| !shape.contains(&0)) {
            let step = if irregular { self.pick(&[1, 1, 1, 1, -1, -1, 0, 2, -2, 3]) } else { 1 };
            strides[axis] = step * (span + usize::from(irregular && self.one_in(5))) as isize;
            let reach = strides[axis].unsigned_abs() * (shape[axis] - 1);
            span += reach;
            first += if step < 0 { reach } else { 0 };
        }
        let memory = Plain { dtype, shape: vec![span], values: self.values(dtype, to, span) };
        let plain = Plain::new(dtype, shape, |index| {
            let offset: isize =
                zip(index, &strides).map(|(&at, stride)| at as isize * stride).sum();
            memory.values[first.strict_add_signed(offset)].clone()
        });
        Input { plain, strides, memory: memory.tensor() }
    }

    /// Any rule that takes inputs of `from`.
    pub(crate) fn rule(&mut self, from: DType, widths: &[usize]) -> Rule {
        let mut rule = Rule::cast(self.target(from), widths, self.pick(&MODES));
        if self.one_in(3) {
            rule.order = self.order(widths.len());
        }
        rule.side = self.pick(&[Side::Left, Side::Right]);
        rule.cut = self.pick(&[None, Some(Side::Left), Some(Side::Right)]);
        if self.one_in(2) {
            rule.pad_mode = self.pick(&[PadMode::Edge, PadMode::Reflect, PadMode::Wrap]);
        }
        let pad = if rule.dtype == DType::Str { "pad".into() } else { Scalar::Int(1) };
        rule.pad_value = self.one_in(2).then_some(pad);
        if from != DType::Str && !widths.is_empty() && self.one_in(4) {
            let axis = self.up_to(widths.len() - 1);
            let choices = if rule.dtype.is_float() { [0.1, -2.5, 3.0] } else { [0.0, 1.0, 1.0] };
            let mut terms = || {
                let count = self.pick(&[1, widths[axis], widths[axis]]);
                (0..count).map(|_| self.pick(&choices)).collect()
            };
            rule.scale = Some((axis, terms(), terms()));
        }
        rule
    }

    /// An input that a rule mostly has to pad, and sometimes to cut.
    pub(crate) fn row(&mut self, dtype: DType, rule: &Rule) -> Input {
        let ragged = self.pick(&[0, 1, 1, rule.widths.len()]);
        let size = |(axis, &width): (usize, &usize)| match self.up_to(40) {
            _ if axis >= ragged => width,
            0 => self.pick(&[0, width + 1]),
            1..10 if rule.cut.is_some() => width + self.up_to(3),
            10..20 => width,
            _ => self.up_to(width).max(width.min(1)),
        };
        let shape: Vec<_> = rule.widths.iter().enumerate().map(size).collect();
        self.input(dtype, rule.dtype, &shape)
    }
}
