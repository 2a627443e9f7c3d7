//! AWS: what a key may do, and a narrower one made with it through IAM's Query API.

use aws_lc_rs::hmac;
use itertools::Itertools;
use quick_xml::events::Event;
use reqwest::Client;
use serde_json::json;
use url::{Position, Url};

use super::{Entries, Finder};
use crate::spec::{Aws, CredentialsMode};
use kspray_data::checksum::sha256;
use kspray_data::error::Attempt;
use kspray_data::{Error, Result, bail, secrets};

const TO_MINT: &str =
    "iam:CreateUser iam:PutUserPolicy iam:ListAccessKeys iam:DeleteAccessKey iam:CreateAccessKey";
/// Nodes and load balancers. The controller sets no routes, and has no volumes.
const TO_CONTROL: &str = "\
    autoscaling:DescribeAutoScalingGroups autoscaling:DescribeTags \
    ec2:AuthorizeSecurityGroupIngress ec2:CreateSecurityGroup ec2:CreateTags ec2:DeleteSecurityGroup \
    ec2:DescribeAvailabilityZones ec2:DescribeInstanceTopology ec2:DescribeInstances ec2:DescribeRegions ec2:DescribeRouteTables \
    ec2:DescribeSecurityGroups ec2:DescribeSubnets ec2:DescribeVpcs ec2:ModifyInstanceAttribute ec2:RevokeSecurityGroupIngress \
    elasticloadbalancing:AddTags elasticloadbalancing:ApplySecurityGroupsToLoadBalancer elasticloadbalancing:AttachLoadBalancerToSubnets \
    elasticloadbalancing:ConfigureHealthCheck elasticloadbalancing:CreateListener elasticloadbalancing:CreateLoadBalancer \
    elasticloadbalancing:CreateLoadBalancerListeners elasticloadbalancing:CreateLoadBalancerPolicy elasticloadbalancing:CreateTargetGroup \
    elasticloadbalancing:DeleteListener elasticloadbalancing:DeleteLoadBalancer elasticloadbalancing:DeleteLoadBalancerListeners \
    elasticloadbalancing:DeleteTargetGroup elasticloadbalancing:DeregisterInstancesFromLoadBalancer elasticloadbalancing:DeregisterTargets \
    elasticloadbalancing:DescribeListeners elasticloadbalancing:DescribeLoadBalancerAttributes elasticloadbalancing:DescribeLoadBalancerPolicies \
    elasticloadbalancing:DescribeLoadBalancers elasticloadbalancing:DescribeTargetGroups elasticloadbalancing:DescribeTargetHealth \
    elasticloadbalancing:DetachLoadBalancerFromSubnets elasticloadbalancing:ModifyListener elasticloadbalancing:ModifyLoadBalancerAttributes \
    elasticloadbalancing:ModifyTargetGroup elasticloadbalancing:RegisterInstancesWithLoadBalancer elasticloadbalancing:RegisterTargets \
    elasticloadbalancing:SetLoadBalancerPoliciesForBackendServer elasticloadbalancing:SetLoadBalancerPoliciesOfListener \
    elasticloadbalancing:SetSecurityGroups";
const FORM: &str = "application/x-www-form-urlencoded";
/// Where the commercial partition's IAM and STS sign.
const REGION: &str = "us-east-1";

pub struct Login {
    id: String,
    secret: String,
    token: Option<String>,
}

impl Login {
    pub(super) fn find(spec: &Aws, finder: &mut Finder) -> Self {
        Self {
            id: finder.required(&spec.access_key_id, "accessKeyID", "AWS_ACCESS_KEY_ID"),
            secret: finder.secret(
                &spec.secret_access_key,
                "secretAccessKey",
                "AWS_SECRET_ACCESS_KEY",
            ),
            token: finder
                .optional(&None, "AWS_SESSION_TOKEN")
                .filter(|_| spec.access_key_id.is_none()),
        }
    }

    pub(super) fn entries(&self) -> Entries {
        vec![
            ("AWS_ACCESS_KEY_ID", self.id.clone()),
            ("AWS_SECRET_ACCESS_KEY", self.secret.clone()),
        ]
    }

    pub(super) fn check_lasting(&self) -> Result<()> {
        match self.token {
            Some(_) => Err(Error::new(
                "the AWS credentials are a session's, and would expire inside the cluster",
            )
            .hint("use Mint, or a user's access key")),
            None => Ok(()),
        }
    }

    pub(super) async fn best_mode(&self, client: &Client) -> Result<CredentialsMode> {
        let caller = element(
            &self.call(client, "sts", "GetCallerIdentity", &[]).await?,
            "Arn",
        )?;
        // A session has the rights of its role.
        let principal = match caller.split_once(":assumed-role/") {
            Some((account, session)) => format!(
                "{}:role/{}",
                account.replace(":sts:", ":iam:"),
                session.split('/').next().unwrap_or_default()
            ),
            None => caller,
        };
        if self.denied(client, &principal, TO_MINT).await?.is_empty() {
            return Ok(CredentialsMode::Mint);
        }
        let denied = self.denied(client, &principal, TO_CONTROL).await?;
        if !denied.is_empty() {
            bail!(
                "{principal} may neither create a user, nor use {}",
                denied.join(", ")
            );
        }
        self.check_lasting().map(|()| CredentialsMode::Passthrough)
    }

    async fn denied(
        &self,
        client: &Client,
        principal: &str,
        actions: &'static str,
    ) -> Result<Vec<&'static str>> {
        let names = (1..)
            .map(|number| format!("ActionNames.member.{number}"))
            .zip(actions.split(' '))
            .collect_vec();
        let fields = names
            .iter()
            .map(|(name, action)| (name.as_str(), *action))
            .chain([("PolicySourceArn", principal)])
            .collect_vec();
        let answer = self
            .call(client, "iam", "SimulatePrincipalPolicy", &fields)
            .await?;
        let verdicts = elements(&answer, "EvalActionName")
            .zip(elements(&answer, "EvalDecision"))
            .collect_vec();
        Ok(actions
            .split(' ')
            .filter(|action| !verdicts.contains(&(action.to_string(), "allowed".into())))
            .collect())
    }

    /// Gives `user` the controller's rights and one key. An earlier key's secret is lost, so that key goes.
    pub(super) async fn mint(&self, client: &Client, user: &str) -> Result<Self> {
        let name = ("UserName", user);
        match self.call(client, "iam", "CreateUser", &[name]).await {
            Err(error) if error.message.contains("EntityAlreadyExists") => {}
            other => drop(other?),
        }
        self.call(
            client,
            "iam",
            "PutUserPolicy",
            &[
                name,
                ("PolicyName", "cloud-controller"),
                ("PolicyDocument", &policy()),
            ],
        )
        .await?;
        let keys = self.call(client, "iam", "ListAccessKeys", &[name]).await?;
        for id in elements(&keys, "AccessKeyId").collect_vec() {
            self.call(
                client,
                "iam",
                "DeleteAccessKey",
                &[name, ("AccessKeyId", &id)],
            )
            .await?;
        }
        let key = self.call(client, "iam", "CreateAccessKey", &[name]).await?;
        let secret = element(&key, "SecretAccessKey")?;
        secrets::register(&secret);
        Ok(Self {
            id: element(&key, "AccessKeyId")?,
            secret,
            token: None,
        })
    }

    async fn call(
        &self,
        client: &Client,
        service: &str,
        action: &str,
        fields: &[(&str, &str)],
    ) -> Result<String> {
        let attempt = || format!("AWS's {action} failed");
        let endpoint = std::env::var(format!("AWS_ENDPOINT_URL_{}", service.to_uppercase()))
            .or_else(|_| std::env::var("AWS_ENDPOINT_URL"));
        let url = Url::parse(&endpoint.unwrap_or(format!("https://{service}.amazonaws.com")))
            .attempt(attempt)?;
        let version = if service == "iam" {
            "2010-05-08"
        } else {
            "2011-06-15"
        };
        // With `*` escaped as AWS's SDKs do, for servers that encode the form anew to check its signature.
        let body = url::form_urlencoded::Serializer::new(String::new())
            .extend_pairs([("Action", action), ("Version", version)])
            .extend_pairs(fields)
            .finish()
            .replace('*', "%2A");

        let now = time::OffsetDateTime::now_utc();
        let time = format!(
            "{}{:02}{:02}T{:02}{:02}{:02}Z",
            now.year(),
            now.month() as u8,
            now.day(),
            now.hour(),
            now.minute(),
            now.second()
        );
        let mut headers = vec![
            ("content-type", FORM),
            ("host", &url[Position::BeforeHost..Position::AfterPort]),
            ("x-amz-date", &time),
        ];
        headers.extend(
            self.token
                .as_deref()
                .map(|token| ("x-amz-security-token", token)),
        );
        let request = client.post(url.clone()).header(
            "authorization",
            self.sign(service, &time, url.path(), &headers, &body),
        );
        let request = headers.iter().fold(request, |request, (name, value)| {
            request.header(*name, *value)
        });

        let response = request.body(body).send().await.attempt(attempt)?;
        let (status, answer) = (response.status(), response.text().await.attempt(attempt)?);
        if !status.is_success() {
            bail!(
                "{}: {status}: {}",
                attempt(),
                elements(&answer, "Code")
                    .chain(elements(&answer, "Message"))
                    .join(": ")
            );
        }
        Ok(answer)
    }

    /// Signature Version 4 of a POST. The headers are sorted and in lower case.
    fn sign(
        &self,
        service: &str,
        time: &str,
        path: &str,
        headers: &[(&str, &str)],
        body: &str,
    ) -> String {
        let names = headers.iter().map(|(name, _)| name).join(";");
        let lines = headers
            .iter()
            .map(|(name, value)| format!("{name}:{value}\n"))
            .join("");
        let request = format!(
            "POST\n{path}\n\n{lines}\n{names}\n{}",
            sha256(body.as_bytes())
        );
        let scope = format!("{time:.8}/{REGION}/{service}/aws4_request");
        let signed = format!(
            "AWS4-HMAC-SHA256\n{time}\n{scope}\n{}",
            sha256(request.as_bytes())
        );
        let step = |key: Vec<u8>, part: &str| {
            hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &key), part.as_bytes())
                .as_ref()
                .to_vec()
        };
        let signature = scope
            .split('/')
            .chain([signed.as_str()])
            .fold(format!("AWS4{}", self.secret).into_bytes(), step);
        format!(
            "AWS4-HMAC-SHA256 Credential={}/{scope}, SignedHeaders={names}, Signature={}",
            self.id,
            hex::encode(signature)
        )
    }
}

fn policy() -> String {
    // Spelt out, these would take the policy past the size that IAM allows.
    let descriptions = "elasticloadbalancing:Describe*";
    let others = (TO_CONTROL.split(' '))
        .filter(|action| !action.starts_with(descriptions.trim_end_matches('*')));
    let grant = json!({"Effect": "Allow", "Resource": "*", "Action": others.chain([descriptions]).collect_vec()});
    // An account's first load balancer needs this role made.
    let first_balancer = json!({
        "Effect": "Allow",
        "Resource": "*",
        "Action": "iam:CreateServiceLinkedRole",
        "Condition": {"StringEquals": {"iam:AWSServiceName": "elasticloadbalancing.amazonaws.com"}},
    });
    json!({"Version": "2012-10-17", "Statement": [grant, first_balancer]}).to_string()
}

/// The text of each element of that name, up to where the XML breaks.
fn elements(xml: &str, name: &str) -> impl Iterator<Item = String> {
    let mut reader = quick_xml::Reader::from_str(xml);
    std::iter::from_fn(move || {
        loop {
            match reader.read_event().ok()? {
                Event::Start(tag) if tag.local_name().as_ref() == name => {
                    let text = reader.read_text(tag.name()).ok()?;
                    return Some(quick_xml::escape::unescape(&text).ok()?.trim().to_owned());
                }
                Event::Eof => return None,
                _ => {}
            }
        }
    })
}

fn element(xml: &str, name: &str) -> Result<String> {
    elements(xml, name)
        .next()
        .attempt(|| format!("AWS's answer has no {name}"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_policy_fits_in_a_users_inline_policies() {
        assert!(super::policy().len() <= 2048);
    }

    #[test]
    fn reads_elements_with_prefixes_attributes_and_entities() {
        let xml =
            r#"<a><!-- <Id>no</Id> --><Id>x&amp;y&#43;</Id><n:Id k="v">z</n:Id><Ids>no</Ids></a>"#;
        assert_eq!(Vec::from_iter(super::elements(xml, "Id")), ["x&y+", "z"]);
    }
}
