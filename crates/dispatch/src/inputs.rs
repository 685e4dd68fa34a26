//! The values of one call, as the caller gives them.

use tensorfeed_core_tensor::{AsSample, IntoValue, Sample, TensorError, Value};
use tensorfeed_validate::Port;

/// Which input a value is for. Names, indices and ports convert to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key<'a> {
    /// The input with this name.
    Name(&'a str),
    /// The input at this position in the signature.
    Position(usize),
    /// The first input that is not optional, or else the first.
    Only,
}

macro_rules! key_from {
    ($($type:ty => |$key:ident| $value:expr;)*) => {$(
        impl<'a> From<$type> for Key<'a> {
            #[inline]
            fn from($key: $type) -> Self {
                $value
            }
        }
    )*};
}

key_from! {
    &'a str => |name| Key::Name(name);
    &'a String => |name| Key::Name(name);
    &'a Port => |port| Key::Name(port.name());
    usize => |position| Key::Position(position);
}

/// As many inputs as most models have need no allocation.
const INLINE: usize = 4;

#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct Entry<'a> {
    pub(crate) key: Key<'a>,
    pub(crate) value: Result<Value<'a>, Box<TensorError>>,
    /// The caller kept the data, so a tensor that owns its elements was copied from it.
    pub(crate) lent: bool,
}

impl<'a> Entry<'a> {
    #[inline(always)]
    pub fn new<V: IntoValue<'a>>(key: impl Into<Key<'a>>, value: V) -> Self {
        Entry { key: key.into(), value: value.into_value().map_err(Box::new), lent: V::LENDS }
    }
}

/// The values of one call: tensors, ndarray arrays, slices, nested lists, numbers, text, an
/// engine's own tensors in an [`Opaque`](crate::tensor::Opaque), or any
/// [`AsTensor`](crate::tensor::AsTensor).
///
/// Nothing is checked until they are bound. They cannot outlive what they borrow:
///
/// ```compile_fail,E0505
/// let ids = vec![1i64, 2];
/// let inputs = tensorfeed_dispatch::Inputs::single(&ids);
/// drop(ids);
/// println!("{inputs:?}");
/// ```
#[derive(Clone, Debug, Default)]
pub struct Inputs<'a> {
    // A `SmallVec` would hold its borrows to the end of the caller's scope, for its destructor.
    first: [Option<Entry<'a>>; INLINE],
    rest: Vec<Entry<'a>>,
    len: usize,
}

impl<'a> Inputs<'a> {
    /// No values: for a model that needs none, or to [`add`](Self::add) to.
    #[inline]
    pub fn none() -> Self {
        Inputs::default()
    }

    /// One value, for a model that needs one.
    #[inline(always)]
    pub fn single(value: impl IntoValue<'a>) -> Self {
        Inputs::from_entries([Entry::new(Key::Only, value)])
    }

    /// Values in the signature's order.
    #[inline]
    pub fn positional(values: impl IntoIterator<Item: IntoValue<'a>>) -> Self {
        Inputs::keyed(values.into_iter().enumerate())
    }

    /// Values by name, position or port.
    #[inline]
    pub fn keyed(
        pairs: impl IntoIterator<Item = (impl Into<Key<'a>>, impl IntoValue<'a>)>,
    ) -> Self {
        let mut inputs = Inputs::none();
        for (key, value) in pairs {
            inputs.add(key, value);
        }
        inputs
    }

    /// The fields of a collated batch, a sample or an earlier call's outputs, by name.
    pub fn named(fields: &'a (impl AsSample + ?Sized)) -> Self {
        let mut sample = Sample::new();
        fields.add_fields(&mut sample);
        let mut inputs = Inputs::none();
        for (name, value) in sample.drain() {
            let key = if name == Sample::UNNAMED { Key::Only } else { Key::Name(name) };
            inputs.push(Entry { key, value, lent: true });
        }
        inputs
    }

    /// Adds a value by name, position or port.
    #[inline(always)]
    pub fn with(mut self, key: impl Into<Key<'a>>, value: impl IntoValue<'a>) -> Self {
        self.add(key, value);
        self
    }

    /// Adds a value at the position after as many as there are so far.
    #[inline(always)]
    pub fn then(self, value: impl IntoValue<'a>) -> Self {
        let position = self.len;
        self.with(position, value)
    }

    /// Adds a value in place.
    #[inline(always)]
    pub fn add(&mut self, key: impl Into<Key<'a>>, value: impl IntoValue<'a>) -> &mut Self {
        self.push(Entry::new(key, value));
        self
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn from_entries<const N: usize>(entries: [Entry<'a>; N]) -> Self {
        let mut entries = entries.into_iter();
        let first = [entries.next(), entries.next(), entries.next(), entries.next()];
        Inputs { first, rest: if N > INLINE { entries.collect() } else { Vec::new() }, len: N }
    }

    #[inline(always)]
    fn push(&mut self, entry: Entry<'a>) {
        match self.first.get_mut(self.len) {
            Some(slot) => *slot = Some(entry),
            None => self.rest.push(entry),
        }
        self.len += 1;
    }

    #[inline(always)]
    pub(crate) fn entry(&self, index: usize) -> Option<&Entry<'a>> {
        match self.first.get(index) {
            Some(slot) => slot.as_ref(),
            None => self.rest.get(index - INLINE),
        }
    }

    #[inline(always)]
    pub(crate) fn value(&self, index: usize) -> Option<&Value<'a>> {
        self.entry(index)?.value.as_ref().ok()
    }
}

/// [`Inputs`] of mixed types, by key or by position.
///
/// ```
/// use tensorfeed_dispatch::inputs;
///
/// let ids = [[101i64, 102]];
/// let by_key = inputs! { "input_ids" => &ids, 1 => 0.7 };
/// let by_position = inputs![&ids, 0.7];
/// ```
#[macro_export]
macro_rules! inputs {
    ($($key:expr => $value:expr),+ $(,)?) => { $crate::inputs!(@name [] $(($key, $value))+) };
    // Several at a step, to stay far from the compiler's limit on recursion.
    (@name [$($named:tt)*] $a:tt $b:tt $c:tt $d:tt $e:tt $f:tt $g:tt $h:tt $($rest:tt)*) => {
        $crate::inputs!(@name [$($named)* a $a b $b c $c d $d e $e f $f g $g h $h] $($rest)*)
    };
    (@name [$($named:tt)*] $next:tt $($rest:tt)*) => {
        $crate::inputs!(@name [$($named)* pair $next] $($rest)*)
    };
    // With all of the caller's code run first, the entries are built in their places.
    (@name [$($pair:ident $given:tt)*]) => {
        match ($($given,)*) {
            ($($pair,)*) => $crate::Inputs::from_entries([$($crate::Entry::new($pair.0, $pair.1)),*]),
        }
    };
    ($($value:expr),* $(,)?) => { $crate::Inputs::none()$(.then($value))* };
}
