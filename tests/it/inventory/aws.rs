//! AWS, against a stand-in and against moto on loopback.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};
use std::time::Duration;

use super::Listing;
use crate::support::http::{Reply, serve_tls};
use crate::support::{KSPRAY, Project, Run, tools};

#[test]
fn every_page_is_read_with_the_profiles_login_and_authority() {
    let (endpoint, authority) = serve_tls(|request| {
        let form = String::from_utf8_lossy(&request.body);
        if !request.header("authorization").contains("=READER/") {
            let error = "<Code>AuthFailure</Code><Message>who?</Message>";
            return Reply::new(
                401,
                format!("<R><Errors><Error>{error}</Error></Errors></R>"),
            );
        }
        assert!(form.contains("Filter.1.Name=tag%3Aa+b&Filter.1.Value.1=x%2A"));
        let (name, next) = match form.ends_with("NextToken=2") {
            true => ("second", ""),
            false => ("first", "2"),
        };
        let instance = format!(
            "<instanceId>{name}</instanceId><dnsName>{name}</dnsName><ipAddress>192.0.2.1</ipAddress><groupSet/>\
             <ebsOptimized>false</ebsOptimized><cpuOptions><coreCount>2</coreCount></cpuOptions>\
             <tagSet><item><key>Count</key><value>1 &amp; 2</value></item></tagSet>"
        );
        let all = format!("<item><instancesSet><item>{instance}</item></instancesSet></item>");
        Reply::new(
            200,
            format!("<R><reservationSet>{all}</reservationSet><nextToken>{next}</nextToken></R>"),
        )
    });
    let project = Project::new();
    let profile = "aws_access_key_id = READER\naws_secret_access_key = x\nca_bundle = ca.pem";
    project.write("ca.pem", authority).write(
        "config",
        format!("[profile p]\n{profile}\nendpoint_url = {endpoint}"),
    );
    let read = |more: &str| {
        let options = "plugin: aws_ec2\nregions: [eu-west-1]\nfilters: {'tag:a b': x*}";
        project.write("aws_ec2.yml", format!("{options}\n{more}"));
        let mut command = project.command(KSPRAY);
        command.envs([("AWS_CONFIG_FILE", "config"), ("AWS_PROFILE", "p")]);
        Run::of(command.args(["inventory", "--list", "-i", "aws_ec2.yml"]))
    };
    let listing = Listing::of(read(""));
    assert_eq!(listing.members("aws_ec2"), "first second");
    let names = [
        "public_ip_address",
        "security_groups",
        "ebs_optimized",
        "cpu_options",
        "tags",
    ];
    assert_eq!(
        serde_json::json!(names.map(|name| &listing.variables("second")[name])),
        serde_json::json!(["192.0.2.1", [], false, {"core_count": 2}, {"Count": "1 & 2"}])
    );
    let stranger = "access_key: OTHER\nsecret_key: y\n";
    read(stranger).exits(1).says("AuthFailure: who?");
    read(&format!("{stranger}strict_permissions: false")).succeeds();
    read("access_key: OTHER").says("are needed together");
    read("regions: [a.example/]").says("is not the name of a region");
}

struct Moto(Child);

impl Drop for Moto {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
#[ignore = "make test-full"]
fn instances_become_hosts() {
    tools::from_pip("aws", "awscli");
    let path = tools::from_pip("moto_server", "moto[server]");
    let project = Project::new();
    let address = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let command = |program| {
        let mut command = project.command(program);
        command
            .env("PATH", &path)
            .env("AWS_ENDPOINT_URL", format!("http://{address}"));
        command.envs([
            ("AWS_ACCESS_KEY_ID", "testing"),
            ("AWS_SECRET_ACCESS_KEY", "testing"),
            ("AWS_DEFAULT_REGION", "eu-west-1"),
        ]);
        command
    };
    let arguments = ["--host", "127.0.0.1", "--port", &address.port().to_string()];
    let mut moto = Moto(
        command("moto_server")
            .args(arguments)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap(),
    );
    while TcpStream::connect(address).is_err() {
        assert!(moto.0.try_wait().unwrap().is_none(), "moto ended");
        std::thread::sleep(Duration::from_millis(200));
    }
    let ec2 = |arguments: &str| {
        let run = Run::of(
            command("aws")
                .args([
                    "--endpoint-url",
                    &format!("http://{address}"),
                    "--output=text",
                    "ec2",
                ])
                .args(arguments.split(' ')),
        );
        run.succeeds().stdout.trim().to_owned()
    };
    let network = ec2("create-vpc --cidr-block 10.0.0.0/16 --query Vpc.VpcId");
    let subnet = ec2(&format!(
        "create-subnet --vpc-id {network} --cidr-block 10.0.0.0/24 --query Subnet.SubnetId"
    ));
    let start = |name, number, groups, stage| {
        let tags = format!(
            "{{Key=Name,Value={name}}},{{Key=kubespray_groups,Value='{groups}'}},{{Key=ssh_user,Value=admin}},{{Key=stage,Value={stage}}}"
        );
        ec2(&format!(
            "run-instances --image-id ami-12c6146b --instance-type t3.small --subnet-id {subnet} --private-ip-address 10.0.0.{number} \
             --tag-specifications ResourceType=instance,Tags=[{tags}] --query Instances[0].InstanceId"
        ))
    };
    let control = start("c1", 11, "etcd,kube-master", "prod");
    start("w1", 12, "kube-node", "prod");
    start("w1", 13, "kube-node", "test");
    let allocated = ec2("allocate-address --domain vpc --query [AllocationId,PublicIp]");
    let (allocation, public) = allocated.split_once('\t').unwrap();
    ec2(&format!(
        "associate-address --instance-id {control} --allocation-id {allocation}"
    ));

    let read = |options: &str| {
        project.write("aws_ec2.yml", format!("plugin: amazon.aws.aws_ec2\nendpoint_url: http://{address}\nregions: [eu-west-1]\n{options}"));
        Run::of(command(KSPRAY).args(["inventory", "--list", "-i", "aws_ec2.yml"]))
    };
    let listing = Listing::of(read(
        "filters: {'tag:stage': prod}\nkeyed_groups: [{key: instance_type, prefix: type}]\ncompose: {region: placement.region}",
    ));
    assert_eq!(
        listing.routes(),
        [
            format!("c1 admin@{public} (10.0.0.11)"),
            format!("w1 admin@10.0.0.12 (10.0.0.12) via {public}")
        ]
    );
    assert_eq!(
        [listing.members("type_t3_small"), listing.members("etcd")],
        ["c1 w1", "c1"]
    );
    assert_eq!(listing.variables("w1")["region"], "eu-west-1");
    let by_address = Listing::of(read(
        "hostnames: [private-ip-address]\nexclude_filters: [{'tag:Name': c1}]",
    ));
    assert_eq!(by_address.members("aws_ec2"), "10.0.0.12 10.0.0.13");
    let private = Listing::of(read("hostnames: [private-ip-address]"));
    assert_eq!(private.variables("10.0.0.11")["ansible_host"], "10.0.0.11");
    read("").exits(4).says("duplicate name `w1`");
    read("filters: {'tag:stage': none}")
        .succeeds()
        .says("found no instances in AWS (eu-west-1)");
    let assumed = Listing::of(read(
        "assume_role_arn: arn:aws:iam::123456789012:role/reader\nhostnames: [private-ip-address]",
    ));
    assert_eq!(assumed.members("aws_ec2"), "10.0.0.11 10.0.0.12 10.0.0.13");
    for number in [21, 22] {
        ec2(&format!(
            "run-instances --image-id ami-12c6146b --subnet-id {subnet} --private-ip-address 10.0.0.{number} \
             --tag-specifications ResourceType=instance,Tags=[{{Key=Name,Value=pool}}]"
        ));
    }
    let merged = read("filters: {'tag:Name': pool}\nhostnames: ['tag:Name']")
        .says("several instances are named `pool`");
    assert_eq!(Listing::of(merged).members("aws_ec2"), "pool");
}
