//! The tools, for an agent of the Rig framework.

use rig_core::{
    completion::message::ToolName,
    tool::{DynamicTool, ToolErrorKind, ToolExecutionError},
};

use super::{Errand, Tool};

impl Errand {
    /// The tools, for Rig's `AgentBuilder::dynamic_tools`. A program's error goes back to the model, which can try again.
    pub fn rig_tools(&self) -> Vec<DynamicTool> {
        let adapt = |Tool { name, description, input_schema }| {
            let (errand, known_as) = (self.clone(), ToolName::new(&name).expect("our tools have names"));
            DynamicTool::new(known_as, description, input_schema, move |arguments| {
                let (errand, name) = (errand.clone(), name.clone());
                Box::pin(async move {
                    let output = errand.call(&name, arguments).await;
                    if !output.is_error {
                        return Ok(output.to_string().into());
                    }
                    let error = ToolExecutionError::new(ToolErrorKind::Other, "the program failed");
                    Err(error.with_model_feedback(output.to_string()))
                })
            })
        };
        self.tools().into_iter().map(adapt).collect()
    }
}
