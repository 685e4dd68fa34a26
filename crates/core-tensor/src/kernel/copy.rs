//! Contiguous runs, converted into their place.

use super::convert::{self, Convert};
use super::memory::{LINE, MIN_STREAMS_BYTES, Scratch, Streaming, fence, prefetch_lines};
use super::scale::Scaler;
use crate::{DType, Frame, TensorError};

/// A long run is converted this much at a time, so that a second look finds it in the cache.
const PIECE_BYTES: usize = 8 << 10;

const PREFETCH_BYTES: usize = 4 << 10;

/// An input, its target and their length.
type Span = (*const u8, Target, usize);

/// Where a block goes.
#[derive(Clone, Copy)]
pub(super) struct Target {
    pub(super) address: *mut u8,
    /// In the frame.
    pub(super) position: usize,
    pub(super) streaming: Option<Streaming>,
}

/// Turns elements of one dtype into those of a frame.
///
/// Each unsafe method needs its input to be valid for all the elements that it is told of, and
/// its target to have room for them. It writes all of them, even those that fail.
pub(super) struct Copier<'a> {
    pub(super) from: DType,
    #[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
    pub(super) to: DType,
    pub(super) from_size: usize,
    pub(super) to_size: usize,
    pub(super) convert: Convert,
    /// For a job that the cache cannot hold.
    pub(super) streamed: Option<Convert>,
    pub(super) scaler: Option<Scaler<'a>>,
    /// Whether converting is no more than copying bits.
    pub(super) bitwise: bool,
    /// The elements in a piece.
    pub(super) piece: usize,
    /// The first position in the frame whose value did not survive.
    pub(super) failure: Option<usize>,
}

impl<'a> Copier<'a> {
    #[inline]
    pub(super) fn new(from: DType, frame: &'a Frame) -> Result<Self, TensorError> {
        let to = frame.dtype;
        let refusal = || TensorError::TextAndNumbers { from, to };
        let convert = convert::kernel(from, to, frame.cast_mode).ok_or_else(refusal)?;
        let mut copier = Copier::with(from, to, convert);
        if let Some(scale) = frame.scale.as_deref() {
            let period = |axis| frame.shape[frame.output_axis(axis) + 1..].iter().product();
            let scaler = Scaler::new(scale, scale.axis.map_or(usize::MAX, period), from, to);
            (copier.scaler, copier.bitwise) = (Some(scaler.ok_or_else(refusal)?), false);
        }
        Ok(copier)
    }

    /// Moves elements out of memory that is then forgotten. It does not clone text.
    pub(super) fn moving(dtype: DType) -> Self {
        Copier { bitwise: true, ..Copier::with(dtype, dtype, convert::bitwise(dtype)) }
    }

    #[inline]
    pub(super) fn with(from: DType, to: DType, convert: Convert) -> Self {
        let (from_size, to_size) = (from.size(), to.size());
        let piece = PIECE_BYTES >> from_size.max(to_size).next_power_of_two().ilog2();
        Copier {
            from,
            to,
            from_size,
            to_size,
            convert,
            streamed: None,
            scaler: None,
            bitwise: from == to && from != DType::Str,
            piece,
            failure: None,
        }
    }

    /// Moves an input pointer by a number of elements.
    #[inline(always)]
    pub(super) fn step(&self, from: *const u8, count: isize) -> *const u8 {
        from.wrapping_offset(count.wrapping_mul(self.from_size as isize))
    }

    #[inline(always)]
    pub(super) fn skip(&self, to: Target, count: usize) -> Target {
        let address = to.address.wrapping_add(count * self.to_size);
        Target { address, position: to.position + count, ..to }
    }

    /// Copies a contiguous run.
    #[inline(always)]
    pub(super) unsafe fn run(&mut self, from: *const u8, to: Target, len: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            if len <= self.piece && to.streaming.is_none() {
                self.convert_piece(from, to, len);
            } else {
                self.long_run(from, to.address, to.position, to.streaming, len);
            }
        }
    }

    #[inline(never)]
    unsafe fn long_run(
        &mut self,
        from: *const u8,
        address: *mut u8,
        position: usize,
        streaming: Option<Streaming>,
        len: usize,
    ) {
        let (to, bytes) = (Target { address, position, streaming }, len * self.to_size);
        let streaming = Streaming::for_run(streaming, bytes);
        // SAFETY: the parts make up the caller's run.
        unsafe {
            if self.bitwise {
                return match streaming {
                    Some(streaming) => streaming.write::<false>(from, address, bytes),
                    None => self.convert_piece(from, to, len),
                };
            }
            // All pieces after this one start at a cache line of the output.
            let head = len.min(address.align_offset(LINE) / self.to_size);
            self.convert_piece(from, to, head);
            let rest = (self.step(from, head as isize), self.skip(to, head), len - head);
            let done = head
                + match (self.streamed, streaming) {
                    (Some(streamed), _) => self.streamed_by(streamed, rest),
                    (None, Some(streaming)) => self.past_the_cache(rest, streaming),
                    (None, None) => self.in_streams(rest),
                };
            for start in (done..len).step_by(self.piece) {
                let (from, to) = (self.step(from, start as isize), self.skip(to, start));
                self.convert_piece(from, to, self.piece.min(len - start));
            }
        }
    }

    /// Converts pieces up to one that does not survive, and gives the number of elements done.
    unsafe fn streamed_by(&self, streamed: Convert, (from, to, len): Span) -> usize {
        let whole = (0..len / self.piece).map(|piece| piece * self.piece).take_while(|&start| {
            // SAFETY: a piece of the caller's run, which is whole cache lines of the output.
            unsafe {
                streamed(self.step(from, start as isize), self.skip(to, start).address, self.piece)
            }
        });
        let done = whole.count() * self.piece;
        fence();
        done
    }

    /// Converts the start of a run through a stage, and gives the number of elements done.
    unsafe fn past_the_cache(&mut self, (from, to, len): Span, streaming: Streaming) -> usize {
        // With short pieces and a prefetch, memory is read and written at the same time.
        let piece = (self.piece / 4).max(Streaming::MIN_RUN_BYTES / self.to_size);
        let (mut stage, done) = (Scratch::<PIECE_BYTES>::NEW, len / piece * piece);
        for start in (0..done).step_by(piece) {
            let (from, to) = (self.step(from, start as isize), self.skip(to, start));
            // SAFETY: a piece of the caller's run, which fits the stage.
            unsafe {
                self.convert_piece(from, Target { address: stage.address(), ..to }, piece);
                prefetch_lines(from.wrapping_add(PREFETCH_BYTES), piece * self.from_size);
                streaming.write::<false>(stage.address(), to.address, piece * self.to_size);
            }
        }
        done
    }

    /// Converts the start of a very long run from several places in turn, since one stream leaves
    /// the prefetchers idle. Gives the number of elements done.
    unsafe fn in_streams(&mut self, (from, to, len): Span) -> usize {
        if len * self.from_size < MIN_STREAMS_BYTES || self.from_size < self.to_size.max(4) {
            return 0;
        }
        // Wide inputs wait for memory alone. Narrow ones would pay more for a call in each piece.
        let streams = if self.from_size < 8 { 2 } else { 4 };
        let piece = self.piece / (2 * streams);
        let each = len / (streams * piece) * piece;
        for offset in (0..each).step_by(piece) {
            for start in (0..streams).map(|stream| stream * each + offset) {
                let (from, to) = (self.step(from, start as isize), self.skip(to, start));
                // SAFETY: a piece of the caller's run.
                unsafe { self.convert_piece(from, to, piece) };
            }
        }
        streams * each
    }

    #[inline(always)]
    pub(super) unsafe fn convert_piece(&mut self, from: *const u8, to: Target, len: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            if !self.convert(from, to.address, to.position, len) {
                self.locate_failure(from, to.address, to.position, len);
            }
        }
    }

    #[inline(always)]
    unsafe fn convert(&self, from: *const u8, to: *mut u8, position: usize, len: usize) -> bool {
        // SAFETY: the caller's promise.
        unsafe {
            match &self.scaler {
                None => (self.convert)(from, to, len),
                Some(scaler) => scaler.convert(from, to, len, position),
            }
        }
    }

    /// Asks the kernel about one element at a time, so that it alone decides what survives.
    #[cold]
    unsafe fn locate_failure(&mut self, from: *const u8, to: *mut u8, position: usize, len: usize) {
        let earlier = self.failure.map_or(len, |first| len.min(first.saturating_sub(position)));
        // SAFETY: single elements of the caller's run. Only numbers fail, so nothing leaks.
        let failed = |&index: &usize| unsafe {
            let (from, to) = (self.step(from, index as isize), to.add(index * self.to_size));
            !self.convert(from, to, position + index, 1)
        };
        if let Some(index) = (0..earlier).find(failed) {
            self.failure = Some(position + index);
        }
    }
}
