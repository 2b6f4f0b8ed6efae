//! The timely dataflow that carries parcels. It has one worker in each process, and a timestamp for
//! each round. Timely has no back-pressure, so a round begins only when a probe shows the last one done.

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::rc::Rc;
use std::sync::{Arc, Mutex};

use crossbeam::channel::{self, Receiver, Sender};
use serde_bytes::ByteBuf;
use strata_core::error::{Context, Error, Result};
use timely::WorkerConfig;
use timely::communication::allocator::zero_copy::initialize::initialize_networking_from_sockets;
use timely::communication::allocator::{AllocatorBuilder, ProcessBuilder};
use timely::communication::{Hooks, WorkerGuards};
use timely::dataflow::operators::{Exchange, Input, Inspect, Probe};
use timely::dataflow::{InputHandle, ProbeHandle};
use timely::worker::Worker;

use super::link::Net;
use crate::{Parcels, Part, out_of_step};

/// The round, the sender, the receiver and the bytes.
type Message = (u64, usize, usize, ByteBuf);

pub struct Dataflow {
    outgoing: Sender<Option<Parcels>>,
    incoming: Receiver<Parcels>,
    /// Dropping these waits for all processes, so only [`finish`](Self::finish) does.
    threads: ManuallyDrop<Mutex<WorkerGuards<()>>>,
}

impl Dataflow {
    pub fn start(net: &Arc<Net>, part: Part) -> Result<Self> {
        let mut hooks = Hooks::default();
        hooks.refill.limit = Some(1);
        let local = ProcessBuilder::new_typed_vector(1, hooks.refill.clone(), None);
        let (builders, guard) =
            initialize_networking_from_sockets(local, net.links(), part.index, 1, hooks)
                .context("start", "a thread".as_ref())?;
        let ((outgoing, to_send), (received, incoming)) =
            (channel::unbounded(), channel::unbounded());
        let builders = builders.into_iter().map(AllocatorBuilder::Tcp).collect();
        let work = move |worker: &mut Worker| carry(worker, part, &to_send, &received);
        let threads =
            timely::execute::execute_from(builders, Box::new(guard), WorkerConfig::default(), work);
        Ok(Self {
            outgoing,
            incoming,
            threads: ManuallyDrop::new(threads.map_err(Error::Lost)?.into()),
        })
    }

    pub fn round(&self, parcels: Parcels) -> Result<Parcels> {
        self.outgoing.send(Some(parcels)).map_err(|_| out_of_step())?;
        self.incoming.recv().map_err(|_| out_of_step())
    }

    /// Waits until all processes have received all their parcels.
    pub fn finish(self) {
        let _ = self.outgoing.send(None);
        drop(ManuallyDrop::into_inner(self.threads));
    }
}

fn carry(
    worker: &mut Worker,
    part: Part,
    to_send: &Receiver<Option<Parcels>>,
    received: &Sender<Parcels>,
) {
    let (mut input, probe) = (InputHandle::new(), ProbeHandle::new());
    let inbox: Rc<RefCell<Vec<Message>>> = Rc::default();
    worker.dataflow::<u64, _, _>(|scope| {
        let inbox = Rc::clone(&inbox);
        scope
            .input_from(&mut input)
            .container::<Vec<Message>>()
            .exchange(|&(_, _, to, _)| to as u64)
            .inspect(move |message| inbox.borrow_mut().push(message.clone()))
            .probe_with(&probe);
    });

    while let Ok(Some(mut parcels)) = to_send.recv() {
        let round = *input.time();
        for (to, parcel) in parcels.iter_mut().enumerate().filter(|&(to, _)| to != part.index) {
            input.send((round, part.index, to, ByteBuf::from(std::mem::take(parcel))));
        }
        input.advance_to(round + 1);
        worker.step_or_park_while(None, || probe.less_than(input.time()));
        // A quicker process may have sent its next parcel already.
        for (_, from, _, bytes) in inbox.borrow_mut().extract_if(.., |message| message.0 == round) {
            parcels[from] = bytes.into_vec();
        }
        let _ = received.send(parcels);
    }
}
