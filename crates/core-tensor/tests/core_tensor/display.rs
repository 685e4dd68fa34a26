//! Tensors as text.

use tensorfeed_core_tensor::ndarray::{array, aview0};
use tensorfeed_core_tensor::{AsTensor, Tensor};

#[test]
fn a_small_tensor_is_shown_whole() {
    assert_eq!(Tensor::scalar(1.0f32).to_string(), "f32[] 1.0");
    assert_eq!(Tensor::default().to_string(), "f32[0] []");
    let text = ["a", ", shape="].as_tensor().unwrap();
    assert_eq!(text.to_string(), r#"str[2] ["a", ", shape="]"#);
    assert_eq!(
        Tensor::from(array![[1, 2], [3, 4]].t()).to_string(),
        "i32[2, 2]\n[[1, 3],\n [2, 4]]"
    );
}

#[test]
fn a_large_tensor_is_abridged() {
    let long = Tensor::from(Vec::from_iter(0..1000));
    assert_eq!(long.to_string(), "i32[1000] [0, 1, 2, 3, 4, ..., 995, 996, 997, 998, 999]");
    let seven = aview0(&7u8);
    for shape in [&[1 << 15, 1 << 15][..], &[32, 3, 224, 224], &[6; 8], &[2; 30]] {
        let text = Tensor::from(seven.broadcast(shape).unwrap()).to_string();
        assert!(text.contains("...") && text.len() < 15_000, "{shape:?}: {}", text.len());
    }
}
