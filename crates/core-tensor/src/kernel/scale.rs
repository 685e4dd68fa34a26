//! Per-channel scale and shift, fused with the cast.

use std::iter;
use std::mem::MaybeUninit;

use num_traits::Float;

use super::convert::{self, Convert, runs};
use super::memory::prefetch_lines;
use super::vectorized;
use crate::number::always_survives;
use crate::{CastMode, DType, Number, TensorError, with_number};

/// With terms this small no integer of 16 bits can overflow, so images and audio need no check.
const MAX_TERM: f64 = 1e30;

/// Channels that change with every element are laid out this many times over, to fill vectors.
const MIN_CYCLE: usize = 256;

/// A scale and a shift for each channel.
#[derive(Clone, Debug)]
pub(crate) struct Scale {
    /// The input axis that counts channels, if there is more than one.
    pub(super) axis: Option<usize>,
    single: Terms<f32>,
    double: Terms<f64>,
}

#[derive(Clone, Debug)]
struct Terms<W> {
    scale: Vec<W>,
    shift: Vec<W>,
}

impl Scale {
    /// `channels` is an axis and its size.
    pub(crate) fn new(
        channels: Option<(usize, usize)>,
        scale: &[f64],
        shift: &[f64],
    ) -> Result<Self, TensorError> {
        let count = channels.map_or(1, |(_, count)| count);
        for terms in [scale, shift] {
            if terms.len() != 1 && terms.len() != count {
                return Err(TensorError::Channels { channels: count, found: terms.len() });
            }
            if let Some(&value) = terms.iter().find(|term| term.is_nan() || term.abs() > MAX_TERM) {
                return Err(TensorError::Scale { value });
            }
        }
        let cycle = if count > 1 { MIN_CYCLE.next_multiple_of(count) } else { 1 };
        let (single, double) = (Terms::new(scale, shift, cycle), Terms::new(scale, shift, cycle));
        Ok(Scale { axis: channels.map(|(axis, _)| axis), single, double })
    }
}

impl<W: Number> Terms<W> {
    fn new(scale: &[f64], shift: &[f64], len: usize) -> Self {
        let cycle =
            |terms: &[f64]| terms.iter().cycle().take(len).map(|term| term.cast_lossy()).collect();
        Terms { scale: cycle(scale), shift: cycle(shift) }
    }
}

/// The float that the arithmetic is done in.
trait Working: Number + Float {
    fn terms(scale: &Scale) -> &Terms<Self>;
}

impl Working for f32 {
    fn terms(scale: &Scale) -> &Terms<f32> {
        &scale.single
    }
}

impl Working for f64 {
    fn terms(scale: &Scale) -> &Terms<f64> {
        &scale.double
    }
}

type ScaleRun = unsafe fn(&Scaler<'_>, *const u8, *mut u8, usize, usize) -> bool;

/// A [`Scale`] with the kernels for one pair of dtypes.
#[derive(Clone, Copy)]
pub(super) struct Scaler<'a> {
    scale: &'a Scale,
    /// How many consecutive output elements share a channel.
    period: usize,
    run: ScaleRun,
    /// From the working float to the output, if they differ.
    narrow: Option<Convert>,
    sizes: (usize, usize),
}

impl<'a> Scaler<'a> {
    /// `None` for text.
    pub(super) fn new(scale: &'a Scale, period: usize, from: DType, to: DType) -> Option<Self> {
        let single = always_survives(from, DType::F32) && to != DType::F64;
        let run: ScaleRun = with_number!(from,
            S => if single { scale_run::<S, f32> } else { scale_run::<S, f64> },
            str => return None,
        );
        let working = if single { DType::F32 } else { DType::F64 };
        let narrow = convert::kernel(working, to, CastMode::Checked)?;
        let narrow = (working != to).then_some(narrow);
        Some(Scaler { scale, period, run, narrow, sizes: (from.size(), to.size()) })
    }

    /// The scale and shift in `f32`, if `len` elements from `position` on have the same.
    #[cfg(target_arch = "x86_64")]
    pub(super) fn terms_of_run(&self, position: usize, len: usize) -> Option<(f32, f32)> {
        let Terms { scale, shift } = &self.scale.single;
        let channel = position / self.period % scale.len();
        (position % self.period + len <= self.period).then(|| (scale[channel], shift[channel]))
    }

    /// Like a [`Convert`], for the run that starts at `position` of the frame.
    ///
    /// # Safety
    /// As for [`Convert`].
    pub(super) unsafe fn convert(
        &self,
        from: *const u8,
        to: *mut u8,
        len: usize,
        position: usize,
    ) -> bool {
        const BLOCK: usize = 1024;
        let Some(narrow) = self.narrow else {
            // SAFETY: the output has the working dtype.
            return unsafe { (self.run)(self, from, to, len, position) };
        };
        let mut block = [MaybeUninit::<f64>::uninit(); BLOCK];
        let block = block.as_mut_ptr().cast::<u8>();
        (0..len).step_by(BLOCK).fold(true, |survived, start| {
            let count = BLOCK.min(len - start);
            // SAFETY: `start + count <= len`, and the block has room for either working float.
            unsafe {
                let (from, to) = (from.add(start * self.sizes.0), to.add(start * self.sizes.1));
                survived
                    & (self.run)(self, from, block, count, position + start)
                    & narrow(block, to, count)
            }
        })
    }
}

unsafe fn scale_run<S: Number, W: Working>(
    scaler: &Scaler<'_>,
    from: *const u8,
    to: *mut u8,
    len: usize,
    position: usize,
) -> bool {
    // SAFETY: the promise of `Convert`.
    let (from, to) = unsafe { runs::<S, W>(from, to, len) };
    let (Terms { scale, shift }, period) = (W::terms(scaler.scale), scaler.period);
    vectorized(
        #[inline(always)]
        move || {
            let (mut done, mut finite) = (0, true);
            while done < len {
                let channel = (position + done) / period % scale.len();
                let (from, to) = (&from[done..], &mut to[done..]);
                if period == 1 {
                    let terms =
                        scale[channel..].iter().copied().zip(shift[channel..].iter().copied());
                    finite &= apply(from.iter().zip(to).zip(terms));
                    done += scale.len() - channel;
                } else {
                    let count = from.len().min(period - (position + done) % period);
                    let terms = (scale[channel], shift[channel]);
                    let (blocks, rest) = from[..count].as_chunks::<64>();
                    let (slots, last_slots) = to[..count].as_chunks_mut::<64>();
                    for (block, slots) in iter::zip(blocks, slots) {
                        // The output is several times the input, and memory is what it waits for.
                        prefetch_lines(slots.as_ptr().wrapping_add(256).cast(), size_of_val(slots));
                        finite &= apply(iter::zip(block, slots).map(|pair| (pair, terms)));
                    }
                    finite &= apply(iter::zip(rest, last_slots).map(|pair| (pair, terms)));
                    done += count;
                }
            }
            finite
        },
    )
}

/// Multiplies and adds apart, so that every processor gives the same bits.
#[inline(always)]
fn apply<'a, S: Number, W: Working>(
    elements: impl Iterator<Item = ((&'a S, &'a mut MaybeUninit<W>), (W, W))>,
) -> bool {
    let mut finite = true;
    for ((&value, slot), (scale, shift)) in elements {
        let scaled = *slot.write(value.cast_lossy::<W>() * scale + shift);
        if const { S::DTYPE.is_float() || S::DTYPE.size() > 2 } {
            finite &= scaled.finite() | !value.finite();
        }
    }
    finite
}
