//! The write-once output: what a failure leaves behind, and the reuse of memory.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc;

use tensorfeed_core_tensor::kernel::{Work, Writer};
use tensorfeed_core_tensor::{CastMode, DType, Frame, StackAxis, Tensor, TensorError};

use crate::allocator::usage;

const LARGE: Work = Work::bytes(usize::MAX);

/// Panics without the hook, which would allocate.
fn give_up() -> ! {
    resume_unwind(Box::new(()))
}

#[test]
fn mapping_stops_at_the_first_none_wherever_that_is() {
    let (items, mut out) = (Vec::from_iter(0..19u8), Tensor::default());
    for stop in 0..=19 {
        let result = out.write(&[19], Work::SMALL, |_, writer| {
            let done = writer.map_while(&items, |&item| (item != stop).then_some(item));
            writer.fill(&stop, 19 - done);
            Ok::<(), TensorError>(())
        });
        let expected = Vec::from_iter(items.iter().map(|&item| item.min(stop)));
        assert_eq!((result, &out), (Ok(()), &expected.into()));
    }
}

#[test]
fn an_unordered_map_puts_each_element_in_its_place() {
    let mut out = Tensor::default();
    for len in [1, 1 << 16, (1 << 16) + 191] {
        let items = Vec::from_iter(0..len as u32);
        let result = out.write(&[len], Work::SMALL, |_, writer| {
            writer.map_unordered(&items, |&item| item);
            Ok::<(), TensorError>(())
        });
        assert!(result.is_ok() && out == Tensor::from(&items));
    }
}

#[test]
fn each_method_appends_in_order() {
    let mut out = Tensor::default();
    let result = out.write(&[2, 5], Work::SMALL, |_, writer| {
        writer.push(1);
        writer.fill(&2, 2);
        writer.copy(&[3, 4]);
        writer.generate(3, |index| 5 + index as i32);
        writer.map(&[4, 5], |value| 2 * value);
        writer.written()[0] = 0;
        Ok::<(), TensorError>(())
    });
    assert_eq!((result, out.shape()), (Ok(()), &[2, 5][..]));
    assert_eq!(out.as_slice::<i32>().unwrap(), [0, 2, 2, 3, 4, 5, 6, 7, 8, 10]);
}

#[test]
fn too_few_or_too_many_elements_expose_nothing() {
    for (work, change) in [(Work::SMALL, -1), (Work::SMALL, 1), (LARGE, -1), (LARGE, 1)] {
        let mut out = Tensor::from(vec![7u8; 100]);
        let result = out.write(&[100], work, |range, writer| {
            let change = if range.contains(&50) { change } else { 0 };
            (0..range.len().strict_add_signed(change)).for_each(|_| writer.push(1u8));
            Ok(())
        });
        let found = 100usize.strict_add_signed(change);
        assert_eq!(result, Err(TensorError::Length { shape: vec![100], expected: 100, found }));
        assert_eq!(out.as_slice::<u8>(), Ok(&[][..]));
    }
}

#[test]
fn a_panic_in_any_part_exposes_nothing() {
    let mut out = Tensor::default();
    for fatal in [0, 50, 99] {
        let write = |out: &mut Tensor<'static>, fatal| {
            out.write(&[100], LARGE, |range, writer| {
                let value = |index| if index == fatal { give_up() } else { index as u64 };
                writer.generate(range.len(), |index| value(range.start + index));
                Ok::<(), TensorError>(())
            })
        };
        assert!(catch_unwind(AssertUnwindSafe(|| write(&mut out, fatal))).is_err());
        assert_eq!(out.shape(), [0]);
        write(&mut out, 100).unwrap();
        assert_eq!(out.as_slice::<u64>().unwrap(), Vec::from_iter(0..100));
    }
}

#[test]
fn a_failure_leaks_no_text() {
    type Ending = fn(&mut Writer<'_, String>) -> Result<(), TensorError>;
    fn text_until_two(index: usize) -> String {
        if index < 2 { "text".to_owned() } else { give_up() }
    }
    let endings: [Ending; 6] = [
        |_| Ok(()),
        |_| Err(TensorError::NotContiguous),
        |_| give_up(),
        |writer| Ok(()).map(|()| writer.fill(&"more".to_owned(), 9)),
        |writer| Ok(()).map(|()| writer.generate(3, text_until_two)),
        |writer| Ok(()).map(|()| writer.map(&[0, 1, 2], |&index| text_until_two(index))),
    ];
    for (number, ending) in endings.into_iter().enumerate() {
        let usage = usage(|| {
            let mut out = Tensor::from(vec!["earlier".to_owned(); 6]);
            let write = || {
                out.write(&[6], LARGE, |_, writer| {
                    writer.fill(&"first".to_owned(), 3);
                    ending(writer)
                })
            };
            assert!(!matches!(catch_unwind(AssertUnwindSafe(write)), Ok(Ok(()))));
            assert!(out.is_empty());
        });
        assert_eq!(usage.allocated, usage.freed, "ending {number}");
    }
}

#[test]
fn a_warm_output_allocates_nothing() {
    let (ids, waves) = ([1u32; 300], [0.5f32; 300]);
    let ids = [&ids[..], &ids[..7]].map(Tensor::from);
    let waves = [&waves[..], &waves[..7]].map(Tensor::from);
    let (mut wide, mut narrow) = (Tensor::default(), Tensor::default());
    let mut batch = || {
        for axis in [StackAxis::First, StackAxis::Second] {
            Frame::new(DType::I64, &[300]).stack_into(&ids, axis, &mut wide).unwrap();
            Frame::new(DType::F16, &[300]).stack_into(&waves, axis, &mut narrow).unwrap();
        }
        Tensor::join_into(&ids, DType::I64, &mut wide).unwrap();
        narrow.clear();
        waves[0].cast_into(DType::F16, CastMode::Checked, &mut narrow).unwrap();
    };
    batch();
    assert_eq!(usage(batch).allocated, 0);
}

#[test]
fn an_output_keeps_its_memory_after_an_error() {
    let mut out = Tensor::from(vec![0u8; 8]);
    let memory = out.as_slice::<u8>().unwrap().as_ptr();
    Tensor::from(&[1, 300]).cast_into(DType::U8, CastMode::Checked, &mut out).unwrap_err();
    Tensor::from(&[1, 2]).cast_into(DType::U8, CastMode::Checked, &mut out).unwrap();
    assert_eq!(out.as_slice::<u8>().unwrap().as_ptr(), memory);
}

#[test]
fn a_borrowed_output_is_replaced_and_not_written_to() {
    static VALUES: [i32; 2] = [1, 2];
    let mut out = Tensor::from(&VALUES);
    Tensor::from(&[3, 4]).cast_into(DType::I32, CastMode::Checked, &mut out).unwrap();
    assert_eq!((out.into_vec(), VALUES), (Ok(vec![3, 4]), [1, 2]));
}

#[test]
fn a_busy_pool_holds_no_job_up() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    let ((started, has_started), (finish, finished)) = (mpsc::channel(), mpsc::channel::<()>());
    pool.spawn(move || {
        started.send(()).unwrap();
        _ = finished.recv();
    });
    has_started.recv().unwrap();
    assert_eq!(pool.install(|| LARGE.map(100, |range| range.len())).iter().sum::<usize>(), 100);
    drop(finish);
}
