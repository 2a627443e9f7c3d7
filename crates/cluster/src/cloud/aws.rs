//! AWS: what a key may do, and a narrower one made with it through IAM's Query API.

use itertools::Itertools;
use reqwest::Client;
use serde_json::json;

use super::{Entries, Finder};
use crate::spec::{Aws, CredentialsMode};
use kspray_data::error::Attempt;
use kspray_data::{Error, Result, Value, bail, secrets};
use kspray_project::aws::{self, Credentials, Failure, IAM, STS, Service};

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
        let session = self.open(client).await?;
        let caller = text(&call(&session, STS, "GetCallerIdentity", &[]).await?, "Arn")?;
        // A session has the rights of its role.
        let principal = match caller.split_once(":assumed-role/") {
            Some((account, session)) => format!(
                "{}:role/{}",
                account.replace(":sts:", ":iam:"),
                session.split('/').next().unwrap_or_default()
            ),
            None => caller,
        };
        if denied(&session, &principal, TO_MINT).await?.is_empty() {
            return Ok(CredentialsMode::Mint);
        }
        let denied = denied(&session, &principal, TO_CONTROL).await?;
        if !denied.is_empty() {
            bail!(
                "{principal} may neither create a user, nor use {}",
                denied.join(", ")
            );
        }
        self.check_lasting().map(|()| CredentialsMode::Passthrough)
    }

    /// Gives `user` the controller's rights and one key. An earlier key's secret is lost, so that key goes.
    pub(super) async fn mint(&self, client: &Client, user: &str) -> Result<Self> {
        let (session, name) = (self.open(client).await?, ("UserName", user));
        match call(&session, IAM, "CreateUser", &[name]).await {
            Err(failure) if failure.code == "EntityAlreadyExists" => {}
            other => drop(other?),
        }
        let (title, policy) = (("PolicyName", "cloud-controller"), policy());
        call(
            &session,
            IAM,
            "PutUserPolicy",
            &[name, title, ("PolicyDocument", &policy)],
        )
        .await?;
        let keys = call(&session, IAM, "ListAccessKeys", &[name]).await?;
        for key in list(&keys, "AccessKeyMetadata") {
            let id = text(key, "AccessKeyId")?;
            call(
                &session,
                IAM,
                "DeleteAccessKey",
                &[name, ("AccessKeyId", &id)],
            )
            .await?;
        }
        let made = call(&session, IAM, "CreateAccessKey", &[name]).await?;
        let key = made.get("AccessKey").unwrap_or(&Value::Null);
        let (id, secret) = (text(key, "AccessKeyId")?, text(key, "SecretAccessKey")?);
        secrets::register(&secret);
        let token = None;
        Ok(Self { id, secret, token })
    }

    async fn open(&self, client: &Client) -> Result<aws::Aws> {
        let keys = Credentials::new(&self.id, &self.secret, self.token.clone(), None, "the spec");
        let login = aws::Login {
            keys: Some(keys),
            client: Some(client.clone()),
            ..Default::default()
        };
        login.open().await
    }
}

/// Gives the answer's result, or null if it has none.
async fn call(
    session: &aws::Aws,
    service: Service,
    action: &str,
    fields: &[(&str, &str)],
) -> Result<Value, Failure> {
    let answer = session.call(service, REGION, action, fields).await?;
    Ok(answer.get(&format!("{action}Result")).into())
}

async fn denied(
    session: &aws::Aws,
    principal: &str,
    actions: &'static str,
) -> Result<Vec<&'static str>> {
    let mut actions = actions.split(' ').collect_vec();
    let names = (1..=actions.len())
        .map(|number| format!("ActionNames.member.{number}"))
        .collect_vec();
    let fields = names.iter().map(String::as_str).zip(actions.clone());
    let fields = fields.chain([("PolicySourceArn", principal)]).collect_vec();
    let answer = call(session, IAM, "SimulatePrincipalPolicy", &fields).await?;
    for verdict in list(&answer, "EvaluationResults") {
        let action = text(verdict, "EvalActionName")?;
        if text(verdict, "EvalDecision")? == "allowed" {
            actions.retain(|it| *it != action);
        }
    }
    Ok(actions)
}

fn text(answer: &Value, name: &str) -> Result<String> {
    let found = answer.get(name).map(|it| it.to_string().trim().into());
    found.attempt(|| format!("AWS's answer has no {name}"))
}

fn list<'a>(answer: &'a Value, name: &str) -> &'a [Value] {
    answer
        .get(name)
        .and_then(Value::as_list)
        .unwrap_or_default()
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

#[cfg(test)]
mod tests {
    #[test]
    fn the_policy_fits_in_a_users_inline_policies() {
        assert!(super::policy().len() <= 2048);
    }
}
