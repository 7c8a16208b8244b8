//! A Rig agent that answers with one program in place of many tool calls.
//!
//!     OPENAI_API_KEY=... MODEL=... cargo run -p rig-example
//!
//! `OPENAI_BASE_URL` names any other server of the chat completions API.

use std::{convert::Infallible, error::Error};

use errand::{Errand, Function, Source};
use rig_agent::AgentBuilder;
use rig_core::providers::openai::OpenAI;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Deserialize, JsonSchema)]
struct Product {
    sku: String,
}

#[derive(Serialize, JsonSchema)]
struct Stock {
    units: u32,
}

const STOCK: [(&str, u32); 3] = [("kettle", 12), ("teapot", 0), ("mug", 40)];

async fn stock(product: Product) -> Result<Stock, String> {
    let (_, units) = STOCK.into_iter().find(|(sku, _)| *sku == product.sku).ok_or("there is no such product")?;
    Ok(Stock { units })
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let shop = Source::functions([
        Function::read("list_skus", "Lists the products", async |()| Ok::<_, Infallible>(STOCK.map(|it| it.0))),
        Function::read("stock", "Says how many of a product are in stock", stock),
    ]);
    let errand = Errand::builder().source("shop", shop).build().await?;

    let model = OpenAI::from_env()?.chat(std::env::var("MODEL").map_err(|_| "set MODEL to a model's name")?);
    let agent = AgentBuilder::new(model).default_max_turns(5).dynamic_tools(errand.rig_tools()).build();
    println!("{}", agent.prompt("Which products are sold out?").await?.output());
    Ok(())
}
