//! The machine's maker, firmware, processors, memory, boot parameters, drivers, sensors, storage and BMC.

mod bmc;
mod facts;
mod layout;
mod storage;

use probe_host_sdk::{
    Answer, Cause, Children, Failure, Fault, Object, Problems,
    catalogue::system::{
        kernel, kernel_parameter, memory_controller, memory_module, pci_function, platform, sensor,
    },
    metrics::{self, Labels},
    output,
};

use self::{
    bmc::Bmc,
    facts::{Controller, Driver, Machine, Parameter, Report, Sensor},
    storage::Storage,
};

probe_host_sdk::report!(run);

fn run() -> Result<(), Failure> {
    let mut fault = None;
    let kinds = [
        kernel::KIND,
        platform::KIND,
        kernel_parameter::KIND,
        pci_function::KIND,
        memory_controller::KIND,
        memory_module::KIND,
        sensor::KIND,
    ];
    let [kernels, platforms, parameters, functions, controllers, modules, sensors] =
        kinds.map(|kind| kind.all().keeping_fault(&mut fault));
    let modules = Children::from(modules);
    let mut report = Report {
        machine: Machine::of(platforms.first(), kernels.first()),
        kernel_parameters: Parameter::all(&parameters, platforms.first()),
        drivers: Driver::all(&functions),
        memory_controllers: controllers.iter().map(|it| Controller::of(it, &modules)).collect(),
        sensors: sensors.iter().map(Sensor::of).collect(),
        storage: Storage::ask(&mut fault),
        bmc: Bmc::ask(kernels.first(), &mut fault),
        problems: Problems::default(),
    };
    report.problems.collect_from(platforms.iter().chain(&controllers).chain(&sensors));
    report.problems.tell_user();
    output::document(&report, layout::text);
    metrics::completeness(fault.is_none());
    add_metrics(&report);
    fault.map_or(Ok(()), |fault| Err(fault.into()))
}

/// For what an ordinary user, a saved tree or an older snapshot does without.
fn if_there(answer: Answer, fault: &mut Option<Fault>) -> Vec<Object> {
    let is_trouble = |it: &Fault| {
        ![Cause::Denied, Cause::NoDriver, Cause::Off, Cause::NotCaptured].contains(&it.cause)
    };
    Answer { fault: answer.fault.filter(is_trouble), ..answer }.keeping_fault(fault)
}

fn add_metrics(report: &Report) {
    report.storage.add_metrics();
    report.bmc.iter().for_each(Bmc::add_metrics);
    let (none, it) = (Labels::default(), &report.machine);
    (none
        .with("vendor", it.system.vendor)
        .with("model", it.system.model)
        .with("bios_version", it.bios.version))
    .with("microcode", it.cpu.microcode)
    .with("kernel", it.kernel)
    .gauge("info", "What the machine is.", Some(1.0));
    none.amount("memory_bytes", "The memory that the kernel can use.", it.memory_bytes);
    for controller in &report.memory_controllers {
        for (kind, count) in
            [("correctable", controller.correctable), ("uncorrectable", controller.uncorrectable)]
        {
            let labels = none.with("controller", controller.number).with("kind", Some(kind));
            labels.counter("memory_errors_total", "Memory errors since the driver loaded.", count);
        }
    }
    for it in &report.sensors {
        let name = match it.quantity {
            Some("temperature") => "sensor_celsius",
            Some("fan") => "sensor_rpm",
            Some("voltage") => "sensor_volts",
            Some("current") => "sensor_amperes",
            Some("power") => "sensor_watts",
            _ => continue,
        };
        let labels = none.with("sensor", Some(it.id)).with("chip", it.chip).with("label", it.label);
        labels.gauge(name, "What the sensor reads.", it.value);
    }
}
