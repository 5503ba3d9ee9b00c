//! The routes that upload, download and delete files.

use std::ops::Range;

use axum::{
    Json,
    body::Body,
    http::{
        HeaderMap, HeaderValue, StatusCode,
        header::{
            ACCEPT_RANGES, CACHE_CONTROL, CONTENT_DISPOSITION, CONTENT_LENGTH, CONTENT_RANGE,
            CONTENT_SECURITY_POLICY, CONTENT_TYPE, ETAG, RANGE, X_CONTENT_TYPE_OPTIONS,
        },
    },
    response::{IntoResponse, IntoResponseParts, Response},
};
use beam_protocol::api::StoredFile;
use http_range_header::parse_range_header;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::{router::OpenApiRouter, routes};
use uuid::Uuid;

use crate::{
    delivery::{Broker, FileHead, NewFile},
    directory::auth::{Auth, Caller},
    platform::{
        PlatformParts,
        error::{Because, ErrorCode, Refusal, Result},
        http::{BaseUrl, BodyStream, Path, Provides, Query, Service},
        text::Seconds,
    },
};

const ESCAPED_IN_NAME: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');

pub fn routes<S: Provides<Broker> + Provides<Auth> + Provides<PlatformParts>>() -> OpenApiRouter<S>
{
    OpenApiRouter::new().routes(routes!(upload_file)).routes(routes!(download_file, delete_file))
}

/// The bytes of a file.
#[derive(ToSchema)]
#[schema(value_type = String, format = Binary)]
#[expect(dead_code, reason = "it is only for the OpenAPI document")]
struct FileContent(Vec<u8>);

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
struct UploadQuery {
    /// `file` unless given.
    #[param(max_length = 255)]
    name: Option<String>,
    /// Seconds for which to keep it, if that is less than `BEAM_MAIL_LIFETIME`.
    #[serde(alias = "expires_in")]
    #[param(value_type = Option<f64>, exclusive_minimum = 0)]
    expires_in: Option<Seconds>,
}

/// Upload a file
///
/// The body is the file, and `Content-Type` its media type. List the reply under `files` in a payload
/// or a result.
#[utoipa::path(post, path = "/files", tag = "Files", security(("apiKey" = [])), params(UploadQuery), request_body(content = FileContent, content_type = "application/octet-stream"), responses((status = 201, body = StoredFile)))]
async fn upload_file(
    broker: Service<Broker>,
    caller: Caller,
    base: BaseUrl,
    Query(query): Query<UploadQuery>,
    headers: HeaderMap,
    body: BodyStream,
) -> Result<(StatusCode, Json<StoredFile>)> {
    let file = NewFile {
        name: query.name,
        media_type: media_type(&headers)?,
        announced_size: body.length,
        expires_in: query.expires_in.map(|seconds| seconds.0),
    };
    Ok((StatusCode::CREATED, Json(broker.files().store(&caller, &base, file, body.pieces).await?)))
}

/// Other parameters are ignored, since a link gathers them as it is passed on.
#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct DownloadQuery {
    /// The secret in the file's `url`.
    #[serde(default)]
    token: String,
}

/// Download a file
///
/// For whoever has its `url`. A `Range` header with one range gets that part.
#[utoipa::path(get, path = "/files/{fileId}", tag = "Files", params(DownloadQuery), responses((status = 200, content_type = "*/*", body = FileContent), (status = 206, content_type = "*/*", body = FileContent)))]
async fn download_file(
    broker: Service<Broker>,
    Path(id): Path<Uuid>,
    Query(query): Query<DownloadQuery>,
    headers: HeaderMap,
) -> Result<Response> {
    let file = broker.files().find(id, query.token.trim()).await?;
    let size = file.size;
    let (status, range, content_range) = match wanted_range(&headers, size) {
        None => (StatusCode::OK, 0..size, None),
        Some(Ok(range)) => {
            let content_range = format!("bytes {}-{}/{size}", range.start, range.end - 1);
            (StatusCode::PARTIAL_CONTENT, range, Some([(CONTENT_RANGE, content_range)]))
        }
        Some(Err(why)) => {
            return Ok(([(CONTENT_RANGE, format!("bytes */{size}"))], why).into_response());
        }
    };
    let length = [(CONTENT_LENGTH, range.end - range.start)];
    let body = Body::from_stream(broker.files().read(&file, range)?);
    Ok((status, download_headers(&file), content_range, length, body).into_response())
}

/// Delete a file
///
/// For its uploader.
#[utoipa::path(delete, path = "/files/{fileId}", tag = "Files", security(("apiKey" = [])), responses((status = 204)))]
async fn delete_file(
    broker: Service<Broker>,
    caller: Caller,
    Path(id): Path<Uuid>,
) -> Result<StatusCode> {
    broker.files().delete(&caller, id).await.map(|()| StatusCode::NO_CONTENT)
}

fn media_type(headers: &HeaderMap) -> Result<Option<String>> {
    let given = headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
    match given {
        // What curl and Python's urllib send when they are told nothing.
        None | Some("application/x-www-form-urlencoded") => Ok(None),
        Some(form) if form.starts_with("multipart/form-data") => Err(Refusal::invalid(
            "the body must be the file's own bytes, and not a form: with curl, use --data-binary @FILE",
        )),
        Some(media_type) => Ok(Some(media_type.to_owned())),
    }
}

/// `None` for the whole file, which HTTP allows in reply to several ranges or an unreadable one.
fn wanted_range(headers: &HeaderMap, size: u64) -> Option<Result<Range<u64>>> {
    let ranges = parse_range_header(headers.get(RANGE)?.to_str().ok()?).ok()?;
    match ranges.validate(size).as_deref() {
        Ok([range]) if *range.start() < size => Some(Ok(*range.start()..size.min(range.end() + 1))),
        Ok([_, _, ..]) => None,
        _ => {
            Some(Err(ErrorCode::RangeNotSatisfiable.because(format!("this file has {size} bytes"))))
        }
    }
}

/// The console shares this origin, so no file may be shown as a page or run in one.
fn download_headers(file: &FileHead) -> impl IntoResponseParts + use<> {
    let lower_case = file.media_type.to_ascii_lowercase();
    let could_run = lower_case.contains("script") || lower_case.contains("css");
    let media_type = HeaderValue::from_str(&file.media_type).ok().filter(|_| !could_run);
    let name = utf8_percent_encode(&file.name, ESCAPED_IN_NAME);
    (
        [(
            CONTENT_TYPE,
            media_type.unwrap_or(HeaderValue::from_static("application/octet-stream")),
        )],
        [
            (CONTENT_DISPOSITION, format!("attachment; filename*=UTF-8''{name}")),
            (ETAG, format!("\"{}\"", hex::encode(file.sha256))),
        ],
        [
            (X_CONTENT_TYPE_OPTIONS, "nosniff"),
            (CONTENT_SECURITY_POLICY, "sandbox; default-src 'none'"),
            (CACHE_CONTROL, "private, no-store"),
            (ACCEPT_RANGES, "bytes"),
        ],
    )
}
