//! `kspray tunnel`: the API server's port, or any other, on this machine.

use std::net::Ipv4Addr;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures::future::join_all;
use tokio::net::{TcpListener, TcpStream};
use tokio::signal::unix::{SignalKind, signal};

use super::reach::ReachArgs;
use crate::report;
use kspray_cluster::AdminKubeconfig;
use kspray_data::error::Attempt;
use kspray_data::{Error, Result};
use kspray_host::remote::quote;
use kspray_host::transport::{Connection, Stream};

const USUAL_API_PORT: u16 = 6443;
const LOOPBACK: &str = "127.0.0.1";

const EXAMPLES: &str = "Examples:
  kspray tunnel -i terraform.tfstate
  kspray tunnel -i inventory.yaml db-1 --to 5432 --port 15432";

#[derive(Clone, Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The host at the far end [default: any control-plane host that answers]
    host: Option<String>,
    /// Where that host connects on to [default: its own API server]
    #[arg(long, value_name = "[ADDRESS:]PORT", value_parser = destination)]
    to: Option<(String, u16)>,
    /// The port on 127.0.0.1 here; 0 takes a free one [default: the far port]
    #[arg(short, long)]
    port: Option<u16>,
    #[command(flatten)]
    reach: ReachArgs,
}

fn destination(text: &str) -> Result<(String, u16)> {
    let (address, port) = text.rsplit_once(':').unwrap_or((LOOPBACK, text));
    let port = port
        .parse()
        .ok()
        .attempt(|| "expected a port, or an address, a colon and a port")?;
    Ok((address.trim_matches(['[', ']']).to_owned(), port))
}

struct FarEnd {
    hosts: Vec<Connection>,
    address: String,
    port: u16,
    /// The host that answered last, and is tried first.
    favourite: AtomicUsize,
}

impl FarEnd {
    async fn open(&self) -> Result<Stream> {
        let first = self.favourite.load(Ordering::Relaxed);
        let mut failures = Vec::new();
        for index in (first..self.hosts.len()).chain(0..first) {
            match self.hosts[index].forward(&self.address, self.port).await {
                Ok(stream) => {
                    self.favourite.store(index, Ordering::Relaxed);
                    return Ok(stream);
                }
                Err(error) => failures.push(error),
            }
        }
        Err(Error::all(failures).expect_err("there is a host"))
    }

    async fn carry(self: Arc<Self>, mut near: TcpStream) {
        let _ = near.set_nodelay(true);
        match self.open().await {
            Ok(mut far) => drop(tokio::io::copy_bidirectional(&mut near, &mut far).await),
            Err(error) => report::print_warning(&error),
        }
    }
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let fleet = args.reach.load()?;
    let hosts = match &args.host {
        Some(name) => vec![fleet.find(name)?],
        None => fleet.control_plane.clone(),
    };
    if hosts.is_empty() {
        let error = super::usage("the inventory has no control-plane host");
        return Err(error.hint("name the inventory with -i, or a host of it as the far end"));
    }
    let project = &fleet.project;
    let kubeconfig = match args.to {
        Some(_) => None,
        None => AdminKubeconfig::find(project.inventory.folder(), project.templar.keyring())?,
    };
    let api_port = kubeconfig.as_ref().and_then(AdminKubeconfig::api_port);
    let api_port = api_port.unwrap_or(USUAL_API_PORT);
    let (address, port) = args.to.clone().unwrap_or((LOOPBACK.into(), api_port));
    let hosts = hosts.into_iter().map(|host| fleet.connection(host));
    let far = Arc::new(FarEnd {
        hosts: hosts.collect::<Result<_>>()?,
        address,
        port,
        favourite: 0.into(),
    });

    super::block_on(async {
        let port = args.port.unwrap_or(port);
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await;
        let listener = listener
            .attempt(|| format!("cannot listen on port {port}"))
            .map_err(|error| error.hint("choose another with --port"))?;
        // Passwords are asked for, and mistakes shown, before the tunnel is said to be open.
        drop(far.open().await?);
        let mut interrupt = signal(SignalKind::interrupt())?;
        let mut terminate = signal(SignalKind::terminate())?;
        let near = listener.local_addr()?;
        report::print_warnings();
        if let Some(kubeconfig) = kubeconfig {
            let path = kubeconfig.save_for_tunnel(near)?;
            let path = path.to_string_lossy();
            report::print(&format!("export KUBECONFIG={}\n", quote(&path)));
        }
        report::print(&format!(
            "The tunnel is open at {near}. Ctrl-C closes it.\n"
        ));
        loop {
            tokio::select! {
                accepted = listener.accept() => drop(tokio::spawn(far.clone().carry(accepted?.0))),
                _ = interrupt.recv() => break,
                _ = terminate.recv() => break,
            }
        }
        join_all(far.hosts.iter().map(Connection::close)).await;
        fleet.connector.close().await;
        Ok(ExitCode::SUCCESS)
    })
}
