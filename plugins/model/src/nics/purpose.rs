//! What a NIC is for, and why we think so.

use std::fmt;

use serde::Serialize;

/// What a NIC is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Purpose {
    /// The traffic between the nodes of a job.
    Compute,
    /// The node's ordinary network, or its storage.
    Frontend,
    /// Looking after the node, or its NVSwitches.
    Management,
    /// Nothing tells.
    Unknown,
}

impl fmt::Display for Purpose {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

macro_rules! evidence {
    ($($case:ident => $purpose:ident, $words:literal;)*) => {
        /// The reason for a NIC's purpose. It displays as a phrase.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Evidence {
            /// There is none.
            #[default]
            Lacking,
            /// The site has said so.
            Stated(Purpose),
            $(#[doc = concat!("It is said of the NIC that ", $words, ".")] $case,)*
        }

        impl Evidence {
            /// What follows from it.
            pub fn purpose(self) -> Purpose {
                match self {
                    Self::Lacking => Purpose::Unknown,
                    Self::Stated(purpose) => purpose,
                    $(Self::$case => Purpose::$purpose,)*
                }
            }
        }

        impl fmt::Display for Evidence {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str(match self {
                    Self::Lacking => "it has no link, and nothing else tells",
                    Self::Stated(_) => "the profile says so",
                    $(Self::$case => $words,)*
                })
            }
        }
    };
}

evidence! {
    BesideGpus => Compute, "its kind sits beside the GPUs";
    OnlyKind => Compute, "it is of the node's only kind of fast NIC";
    Fastest => Compute, "it is among the fastest RDMA NICs";
    FabricLayer => Compute, "it has a fabric's own link layer";
    Commonest => Compute, "it is of the commonest kind of fast NIC";
    InARailsPlace => Compute, "it sits where the other GPUs have a fabric NIC";
    LikeTheFabric => Compute, "it has the same chip as the fabric's NICs";
    DefaultRoute => Frontend, "it carries the default route";
    BehindVirtualInterface => Frontend, "it only speeds up the virtual machine's own interface";
    InABond => Frontend, "it is in a bond, and the fabric's NICs are not";
    ApartFromGpus => Frontend, "it sits apart from the GPUs, which have NICs beside them";
    OtherLayer => Frontend, "it has another link layer than the fabric";
    Slower => Frontend, "it is slower than the fabric";
    Surplus => Frontend, "the GPUs have NICs of another kind";
    NoRdma => Frontend, "it has no RDMA";
    ManagesSwitches => Management, "its VPD says that it manages the NVSwitches";
    Slow => Management, "it is slow Ethernet";
}
