//! Where a tensor's elements live.

#![allow(unreachable_pub, reason = "the types appear in a sealed trait")]

use ndarray::{ArrayBase, ArrayD, IxDyn, ViewRepr};

use crate::{DType, dtype_table};

/// `ArrayViewD`, spelled so that it is covariant in `'a`.
pub(crate) type View<'a, T> = ArrayBase<ViewRepr<&'a T>, IxDyn, T>;

/// Row-major data is a plain slice, which costs next to nothing to wrap. Only the rare strided
/// tensor pays for an ndarray of dynamic rank.
#[derive(Clone)]
pub enum Store<'a, T> {
    Slice(&'a [T]),
    Vec(Vec<T>),
    View(Box<View<'a, T>>),
    Array(Box<ArrayD<T>>),
}

impl<T> Store<'_, T> {
    #[inline]
    pub(crate) fn as_slice(&self) -> Option<&[T]> {
        match self {
            Store::Slice(values) => Some(values),
            Store::Vec(values) => Some(values),
            Store::View(_) => None,
            Store::Array(array) => array.as_slice(),
        }
    }

    #[inline]
    pub(crate) fn borrowed(&self) -> Store<'_, T> {
        match (self.as_slice(), self) {
            (Some(values), _) => Store::Slice(values),
            (_, Store::Array(array)) => Store::View(Box::new(array.view())),
            (_, Store::View(view)) => Store::View(view.clone()),
            _ => unreachable!("slices and vectors are contiguous"),
        }
    }
}

/// Moves between an element type and its variant of [`Data`].
pub trait Stored: Sized {
    fn wrap(store: Store<'_, Self>) -> Data<'_>;
    fn store<'d, 'a>(data: &'d Data<'a>) -> Option<&'d Store<'a, Self>>;
    fn store_mut<'d, 'a>(data: &'d mut Data<'a>) -> Option<&'d mut Store<'a, Self>>;
    fn into_store(data: Data<'_>) -> Option<Store<'_, Self>>;
}

macro_rules! define_data {
    (() $(($variant:ident, $type:ty, $name:tt, $kind:tt))*) => {
        #[derive(Clone)]
        pub enum Data<'a> {
            $($variant(Store<'a, $type>),)*
        }

        impl Data<'_> {
            #[inline]
            pub(crate) fn dtype(&self) -> DType {
                match self { $(Data::$variant(_) => DType::$variant,)* }
            }

            #[inline(always)]
            pub(crate) fn is_slice(&self) -> bool {
                match self { $(Data::$variant(store) => matches!(store, Store::Slice(_)),)* }
            }

            #[inline]
            pub(crate) fn is_borrowed(&self) -> bool {
                match self {
                    $(Data::$variant(store) => matches!(store, Store::Slice(_) | Store::View(_)),)*
                }
            }

            pub(crate) fn borrowed(&self) -> Data<'_> {
                match self { $(Data::$variant(store) => Data::$variant(store.borrowed()),)* }
            }

            /// The address of a plain slice or vector.
            #[inline(always)]
            pub(crate) fn slice_start(&self) -> Option<*const u8> {
                match self {
                    $(Data::$variant(Store::Slice(values)) => Some(values.as_ptr().cast()),
                    Data::$variant(Store::Vec(values)) => Some(values.as_ptr().cast()),)*
                    _ => None,
                }
            }

            #[inline]
            pub(crate) fn is_contiguous(&self) -> bool {
                self.slice_start().is_some() || self.is_contiguous_array()
            }

            fn is_contiguous_array(&self) -> bool {
                match self { $(Data::$variant(store) => store.as_slice().is_some(),)* }
            }
        }

        $(impl Stored for $type {
            #[inline]
            fn wrap(store: Store<'_, Self>) -> Data<'_> {
                Data::$variant(store)
            }

            #[inline]
            fn store<'d, 'a>(data: &'d Data<'a>) -> Option<&'d Store<'a, Self>> {
                match data { Data::$variant(store) => Some(store), _ => None }
            }

            #[inline]
            fn store_mut<'d, 'a>(data: &'d mut Data<'a>) -> Option<&'d mut Store<'a, Self>> {
                match data { Data::$variant(store) => Some(store), _ => None }
            }

            #[inline]
            fn into_store(data: Data<'_>) -> Option<Store<'_, Self>> {
                match data { Data::$variant(store) => Some(store), _ => None }
            }
        })*
    };
}
dtype_table!(define_data!());
