//! The verdicts of `health`, and its profiles and tickets.

pub mod amd;
pub mod cards_and_links;
pub mod event_rules;
pub mod exclusions;
pub mod expectations;
pub mod fabric_settings;
pub mod file_systems;
pub mod findings;
pub mod first_screen;
pub mod guest;
pub mod guest_node;
pub mod kernel_log;
pub mod libraries;
pub mod lost_evidence;
pub mod nic_purposes;
pub mod nvidia;
pub mod own_trouble;
pub mod planted_faults;
pub mod public_machines;
pub mod rdma;
pub mod rules;
pub mod saved_logs;
pub mod site_rules;
pub mod tickets;
pub mod verdict;
pub mod whole_node;

pub const MODULES: &[&[crate::Case]] = &[
    guest::CASES,
    guest_node::CASES,
    lost_evidence::CASES,
    findings::CASES,
    first_screen::CASES,
    public_machines::CASES,
    planted_faults::CASES,
    nvidia::CASES,
    own_trouble::CASES,
    amd::CASES,
    rules::CASES,
    verdict::CASES,
    cards_and_links::CASES,
    exclusions::CASES,
    expectations::CASES,
    kernel_log::CASES,
    saved_logs::CASES,
    event_rules::CASES,
    libraries::CASES,
    nic_purposes::CASES,
    rdma::CASES,
    tickets::CASES,
    file_systems::CASES,
    fabric_settings::CASES,
    site_rules::CASES,
    whole_node::CASES,
];
