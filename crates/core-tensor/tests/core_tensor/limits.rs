//! Past each limit comes a quick error.

use tensorfeed_core_tensor::ndarray::{ArrayD, aview0};
use tensorfeed_core_tensor::{
    AsTensor, DType, Frame, MAX_RANK, StackAxis, Tensor, TensorError, element_count,
};

use crate::allocator::REFUSED_BYTES;

#[test]
fn rank_is_limited() {
    let highest = Tensor::new(&[1; MAX_RANK], vec![5u8]).unwrap();
    assert_eq!(highest.cast(DType::F32).unwrap().get(&[0; MAX_RANK]), Some(5.0.into()));

    let over = TensorError::RankLimit { rank: MAX_RANK + 1 };
    assert_eq!(Tensor::new(&[1; MAX_RANK + 1], vec![5u8]), Err(over.clone()));
    assert_eq!([&highest].as_tensor(), Err(over.clone()));
    assert_eq!(highest.reshape(&[1; MAX_RANK + 1]), Err(over.clone()));
    let array = ArrayD::<u8>::zeros(&[1; MAX_RANK + 1][..]);
    assert_eq!(Tensor::from(array).cast(DType::F32), Err(over));

    let order: Vec<isize> = (0..1_000_000).collect();
    let error = Frame::new(DType::U8, &vec![1; order.len()]).order(&order).unwrap_err();
    assert_eq!(error, TensorError::RankLimit { rank: order.len() });
}

#[test]
fn nesting_is_limited() {
    struct Nested(Option<Box<[Nested; 1]>>);
    impl AsTensor for Nested {
        fn as_tensor(&self) -> Result<Tensor<'_>, TensorError> {
            self.0.as_ref().map_or(Ok(Tensor::scalar(1)), AsTensor::as_tensor)
        }
    }
    let nested = |depth| (0..depth).fold(Nested(None), |inner, _| Nested(Some(Box::new([inner]))));
    assert_eq!(nested(MAX_RANK).as_tensor().unwrap().rank(), MAX_RANK);
    assert_eq!(nested(100).as_tensor(), Err(TensorError::RankLimit { rank: MAX_RANK + 1 }));
}

#[test]
fn an_element_count_that_overflows_is_an_error() {
    const MOST: usize = isize::MAX as usize;
    assert_eq!((element_count(&[MOST]), element_count(&[MOST, 0])), (Ok(MOST), Ok(0)));
    let one = Tensor::new(&[1, 1, 1], vec![1u8]).unwrap();
    for shape in [[MOST + 1, 1, 1], [usize::MAX; 3], [1 << 31, 1 << 31, 4], [MOST, 2, 0]] {
        let error = TensorError::Overflow { shape: shape.to_vec() };
        assert_eq!(element_count(&shape), Err(error.clone()));
        let frame = Frame::new(DType::U8, &shape).cut(Some(Default::default()));
        assert_eq!(frame.place(&one), Err(error));
        for axis in [StackAxis::First, StackAxis::Second] {
            let error = frame.stack_into(&[], axis, &mut Tensor::default()).unwrap_err();
            assert!(matches!(error.cause, TensorError::Overflow { .. }));
        }
    }
    let byte = aview0(&1u8);
    let rows = vec![Tensor::from(byte.broadcast(MOST).unwrap()); 3];
    let error = Tensor::join_into(&rows, DType::U8, &mut Tensor::default()).unwrap_err();
    assert!(matches!(error.cause, TensorError::Overflow { .. }));
}

#[test]
fn an_output_that_cannot_be_allocated_is_an_error() {
    let byte = aview0(&1u8);
    for len in [REFUSED_BYTES, isize::MAX as usize] {
        let huge = Tensor::from(byte.broadcast(len).unwrap());
        let error = |dtype| TensorError::Allocation { dtype, shape: vec![len] };
        assert_eq!(huge.cast(DType::F64), Err(error(DType::F64)));
        assert_eq!(huge.contiguous(), Err(error(DType::U8)));
        assert_eq!(huge.into_array::<u8>(), Err(error(DType::U8)));
    }
    // The bytes fit, and their scalars do not.
    let bytes = Tensor::from(vec![0u8; REFUSED_BYTES / 8]);
    assert!(matches!(bytes.to_scalars(), Err(TensorError::Allocation { .. })));
}

#[test]
fn an_empty_tensor_costs_nothing_however_long_its_other_axes_are() {
    let long = 1 << (usize::BITS - 4);
    let empty = Tensor::new(&[long, 0, 2], Vec::<f64>::new()).unwrap();
    assert_eq!(empty.cast(DType::U8).unwrap().shape(), [long, 0, 2]);
    assert_eq!(empty.borrowed().permute(&[1, 2, 0]).unwrap().shape(), [0, 2, long]);
    assert_eq!(empty.borrowed().select(0, -1).unwrap().shape(), [0, 2]);
    assert_eq!(empty.clone().narrow(2, 1..2).unwrap().into_array::<f64>().unwrap().len(), 0);
    let (frame, mut out) = (Frame::new(DType::F32, empty.shape()), Tensor::default());
    frame.stack_into(&[empty.borrowed(), empty.borrowed()], StackAxis::Second, &mut out).unwrap();
    assert_eq!(out.shape(), [long, 2, 0, 2]);
    assert!(empty == empty.clone() && empty.to_string().len() < 100);
}

/// The pool is started once for a process, so this takes a second one.
#[test]
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
fn a_large_job_runs_where_no_thread_can_start() {
    const STACK: (&str, &str) = ("RUST_MIN_STACK", "1000000000000000");
    if std::env::var(STACK.0).is_ok_and(|bytes| bytes == STACK.1) {
        assert!(std::thread::Builder::new().spawn(|| ()).is_err());
        if std::env::var("FIRST_TO_TRY").unwrap() == "another" {
            assert!(rayon::ThreadPoolBuilder::new().build_global().is_err());
        } else {
            // Even a panic that is caught would end a program that aborts on one.
            std::panic::set_hook(Box::new(|_| std::process::abort()));
        }
        let ones = Tensor::from(vec![1u8; 1 << 20]).cast(DType::U32).unwrap();
        return assert!(ones.as_slice::<u32>().unwrap() == vec![1; 1 << 20]);
    }
    for first in ["we", "another"] {
        let mut command = std::process::Command::new(std::env::current_exe().unwrap());
        command.arg("where_no_thread_can_start").envs([STACK, ("FIRST_TO_TRY", first)]);
        let run = command.output().unwrap();
        assert!(String::from_utf8_lossy(&run.stdout).contains("ok. 1 passed"), "{run:?}");
    }
}
