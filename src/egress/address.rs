//! Which addresses may be dialled. Pure, so that it is tested as a table.

use std::net::{IpAddr, Ipv4Addr};
use std::sync::LazyLock;

use ipnet::IpNet;

/// The blocks that IANA's special-purpose registries mark as not globally reachable, multicast, and Azure's host
/// agent, which answers on a public-looking address. IPv6 outside `2000::/3` is refused as a whole.
#[rustfmt::skip]
const NOT_PUBLIC: [&str; 19] = [
    "0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "168.63.129.16/32", "169.254.0.0/16", "172.16.0.0/12",
    "192.0.0.0/24", "192.0.2.0/24", "192.88.99.0/24", "192.168.0.0/16", "198.18.0.0/15", "198.51.100.0/24",
    "203.0.113.0/24", "224.0.0.0/3", "2001::/23", "2001:db8::/32", "2002::/16", "3fff::/20",
];

/// What may be reached besides the public internet.
#[derive(Clone, Default)]
pub struct Reach {
    pub networks: Vec<IpNet>,
    /// Hosts that are allowed wherever they lead, because the person running a local command named them.
    pub hosts: Vec<String>,
}

impl Reach {
    pub fn allows(&self, host: &str, address: IpAddr) -> bool {
        let address = unwrapped(address);
        is_public(address)
            || self.networks.iter().any(|network| network.contains(&address))
            || self.hosts.iter().any(|named| named.trim_matches(['[', ']']).eq_ignore_ascii_case(host))
    }
}

/// The IPv4 address that a mapped or NAT64 address leads to.
fn unwrapped(address: IpAddr) -> IpAddr {
    match address {
        IpAddr::V6(v6) if v6.segments()[..6] == [0x64, 0xff9b, 0, 0, 0, 0] => {
            Ipv4Addr::from(v6.to_bits() as u32).into()
        }
        address => address.to_canonical(),
    }
}

fn is_public(address: IpAddr) -> bool {
    static BLOCKS: LazyLock<[IpNet; 19]> = LazyLock::new(|| NOT_PUBLIC.map(|it| it.parse().expect("a valid block")));
    let is_global_unicast = match address {
        IpAddr::V4(_) => true,
        IpAddr::V6(v6) => v6.segments()[0] >> 13 == 1,
    };
    is_global_unicast && !BLOCKS.iter().any(|block| block.contains(&address))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allowed(reach: &Reach, address: &str) -> bool {
        reach.allows("api.example", address.parse().unwrap())
    }

    #[test]
    fn only_public_addresses_are_allowed_by_default() {
        let public = "1.1.1.1 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 \
            223.255.255.255 2606:4700::1111 ::ffff:1.1.1.1 64:ff9b::101:101";
        let private = "0.0.0.0 10.0.0.1 100.64.0.1 127.0.0.1 127.255.255.254 169.254.169.254 172.16.0.1 172.31.255.255 \
            192.0.0.192 192.168.1.1 198.18.0.1 224.0.0.1 255.255.255.255 168.63.129.16 :: ::1 ::127.0.0.1 fc00::1 \
            fd00:ec2::254 fe80::1 ff02::1 ::ffff:127.0.0.1 ::ffff:10.0.0.1 64:ff9b::a00:1 64:ff9b:1::1 2002:7f00:1:: 2001::1";
        public.split_whitespace().for_each(|address| assert!(allowed(&Reach::default(), address), "{address}"));
        private.split_whitespace().for_each(|address| assert!(!allowed(&Reach::default(), address), "{address}"));
    }

    #[test]
    fn an_allowance_covers_only_what_it_names() {
        let reach = Reach { networks: vec!["10.1.0.0/16".parse().unwrap()], hosts: vec!["hr.internal".into()] };
        assert!(allowed(&reach, "10.1.2.3") && allowed(&reach, "::ffff:10.1.2.3"));
        assert!(!allowed(&reach, "10.2.0.1"));
        assert!(reach.allows("HR.internal", "10.2.0.1".parse().unwrap()));
    }
}
