//! Nothing of an earlier call shows in a later one's report.

use tensorfeed_dispatch::{
    Bound, DType, Engine, EngineError, Inputs, Mode, Request, Signature, Tensor,
};

use crate::binder;

struct Idle([Signature; 2]);

fn idle() -> Idle {
    Idle([Signature::parse([("x", DType::F32, "_")]).unwrap(), Signature::default()])
}

impl Engine for Idle {
    fn inputs(&self) -> &Signature {
        &self.0[0]
    }

    fn outputs(&self) -> &Signature {
        &self.0[1]
    }

    fn run(&mut self, _: &Bound, _: &[usize]) -> Result<Vec<Tensor<'_>>, EngineError> {
        Ok(Vec::new())
    }
}

#[test]
fn a_replica_and_a_refused_call_have_an_empty_report() {
    let (mut request, inputs) = (Request::new(idle()).mode(Mode::Copy), Inputs::single(&[1f32]));
    request.run(&inputs).unwrap();
    let mut replica = request.replicate(idle()).unwrap();
    assert_eq!(replica.report().iter().len(), 0);
    replica.run(&inputs).unwrap();
    assert_eq!(replica.report().to_string(), "x: copied, because copies were asked for\n");

    request.run_for(&inputs, ["unknown"]).unwrap_err();
    assert_eq!(request.report().iter().len(), 0);
}

#[test]
fn debug_output_holds_no_earlier_values() {
    let mut binder = binder([("x", DType::I64, "_")]);
    binder.bind(&Inputs::single(&[424_242u32])).unwrap();
    let inputs = Inputs::single(&[1i64]);
    assert!(!format!("{:?}", binder.bind(&inputs).unwrap()).contains("424242"));
}
