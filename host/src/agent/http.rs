//! Answers requests from the board. No request reads the node, or changes anything.

use std::{collections::VecDeque, convert::Infallible, future, io, net, thread, time::Duration};

use http_body_util::Full;
use hyper::{
    Method, Request, Response, StatusCode,
    body::{Bytes, Incoming},
    header::{ALLOW, CACHE_CONTROL, CONTENT_TYPE, HeaderValue, X_CONTENT_TYPE_OPTIONS},
    server::conn::http1,
    service::service_fn,
};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::{net::TcpListener, runtime, task::JoinHandle, time};

use super::Board;
use crate::worker;

const MAX_CONNECTIONS: u64 = 256;
const MAX_HEAD_BYTES: usize = 16 << 10;
const HEAD_TIME: Duration = Duration::from_secs(5);
/// For the request and the answer together.
const CONNECTION_TIME: Duration = Duration::from_secs(30);
const TEXT: &str = "text/plain; charset=utf-8";

/// Serves on a thread of its own, for as long as the process lives.
pub fn start(listener: net::TcpListener, board: Board) -> io::Result<()> {
    // Clients must not take the descriptors that the sources need.
    let most = MAX_CONNECTIONS.min(worker::ensure_open_files()? / 4) as usize;
    let runtime = runtime::Builder::new_current_thread().enable_io().enable_time().build()?;
    listener.set_nonblocking(true)?;
    let listener = runtime.block_on(async { TcpListener::from_std(listener) })?;
    thread::Builder::new().spawn(move || runtime.block_on(accept(listener, board, most))).map(drop)
}

async fn accept(listener: TcpListener, board: Board, most: usize) {
    let mut open = VecDeque::<JoinHandle<()>>::new();
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            time::sleep(Duration::from_millis(50)).await;
            continue;
        };
        open.retain(|connection| !connection.is_finished());
        // The oldest makes room, so that slow clients cannot keep a scrape out.
        if let Some(oldest) = (open.len() >= most).then(|| open.pop_front()).flatten() {
            oldest.abort();
            drop(oldest.await);
        }
        let board = board.clone();
        let service =
            service_fn(move |request| future::ready(Ok::<_, Infallible>(answer(&request, &board))));
        let connection = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(HEAD_TIME)
            .max_buf_size(MAX_HEAD_BYTES)
            .keep_alive(false)
            .half_close(true)
            .serve_connection(TokioIo::new(stream), service);
        open.push_back(tokio::spawn(async {
            drop(time::timeout(CONNECTION_TIME, connection).await)
        }));
    }
}

fn answer(request: &Request<Incoming>, board: &Board) -> Response<Full<Bytes>> {
    if ![Method::GET, Method::HEAD].contains(request.method()) {
        let mut refusal =
            response(StatusCode::METHOD_NOT_ALLOWED, TEXT, "this server is read-only\n".into());
        refusal.headers_mut().insert(ALLOW, HeaderValue::from_static("GET, HEAD"));
        return refusal;
    }
    let Some(pages) = board.pages() else {
        return response(StatusCode::SERVICE_UNAVAILABLE, TEXT, "probe-host is starting\n".into());
    };
    let status = if pages.is_fresh { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE };
    match request.uri().path() {
        // With any other status, Prometheus would drop the samples that say that the result is old.
        "/metrics" => {
            response(StatusCode::OK, "text/plain; version=0.0.4; charset=utf-8", pages.metrics)
        }
        "/health" => response(status, "application/json", pages.json),
        "/" => response(status, "text/html; charset=utf-8", pages.html),
        _ => response(StatusCode::NOT_FOUND, TEXT, "try /, /health or /metrics\n".into()),
    }
}

fn response(status: StatusCode, content_type: &'static str, body: Bytes) -> Response<Full<Bytes>> {
    let mut response = Response::new(Full::new(body));
    *response.status_mut() = status;
    for (name, value) in [
        (CONTENT_TYPE, content_type),
        (CACHE_CONTROL, "no-store"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
