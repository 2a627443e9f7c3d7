//! Single sign-on, as Automation Hub has it: a lasting secret buys a token for this run.

use reqwest::Client;
use reqwest::header::CONTENT_TYPE;

use crate::inventory::Record;
use kspray_data::error::Attempt;
use kspray_data::{Result, json, secrets, transfer};

const LONGEST_ANSWER: usize = 1 << 20;

#[derive(Clone)]
pub struct Grant {
    pub auth_url: String,
    pub client_id: String,
    pub client_secret: Option<String>,
    pub refresh_token: Option<String>,
}

impl Grant {
    pub(super) async fn redeem(&self, client: &Client) -> Result<String> {
        let kind = match self.refresh_token {
            Some(_) => "refresh_token",
            None => "client_credentials",
        };
        let held = [
            ("refresh_token", &self.refresh_token),
            ("client_secret", &self.client_secret),
        ];
        let held = held
            .into_iter()
            .filter_map(|(name, secret)| Some((name, secret.as_deref()?)));
        let form = url::form_urlencoded::Serializer::new(String::new())
            .extend_pairs([("grant_type", kind), ("client_id", &self.client_id)])
            .extend_pairs(held.inspect(|(_, secret)| secrets::register(secret)))
            .finish();
        let request = (client.post(&self.auth_url))
            .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
            .body(form);
        let failed = format!("cannot sign on at {}", self.auth_url);
        let body = transfer::bytes(&request, LONGEST_ANSWER).await;
        let body = body.map_err(|failure| failure.during(&failed).error)?;
        let answer = json::parse(&String::from_utf8_lossy(&body)).unwrap_or_default();
        let token = answer
            .text("access_token")
            .attempt(|| format!("{failed}: its answer has no `access_token`"))?;
        secrets::register(token);
        Ok(token.into())
    }
}
