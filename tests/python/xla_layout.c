/* Compiles only if the extension's declarations of XLA's interface agree with jaxlib's. */
#include "xla_ffi.h"

#include <xla/ffi/api/c_api.h>

#define SAME_FIELD(ours, field, theirs, their_field)                                     \
    _Static_assert(offsetof(ours, field) == offsetof(theirs, their_field) &&             \
                       sizeof(((ours *)0)->field) == sizeof(((theirs *)0)->their_field), \
                   #field)
#define SAME_NUMBER(ours, theirs) _Static_assert((int)(ours) == (int)(theirs), #ours)

SAME_NUMBER(XLA_MAJOR_VERSION, XLA_FFI_API_MAJOR);
_Static_assert(XLA_MINOR_VERSION <= XLA_FFI_API_MINOR, "the version");
SAME_NUMBER(XLA_METADATA_EXTENSION, XLA_FFI_Extension_Metadata);
SAME_NUMBER(XLA_STRING_ATTRIBUTE, XLA_FFI_AttrType_STRING);
SAME_NUMBER(XLA_INVALID_ARGUMENT, XLA_FFI_Error_Code_INVALID_ARGUMENT);
SAME_NUMBER(XLA_RESOURCE_EXHAUSTED, XLA_FFI_Error_Code_RESOURCE_EXHAUSTED);
SAME_NUMBER(XLA_FAILED_PRECONDITION, XLA_FFI_Error_Code_FAILED_PRECONDITION);
SAME_NUMBER(XLA_INTERNAL, XLA_FFI_Error_Code_INTERNAL);

SAME_NUMBER(XLA_SIZE(xla_version, minor), XLA_FFI_Api_Version_STRUCT_SIZE);
SAME_NUMBER(XLA_SIZE(xla_error_request, code), XLA_FFI_Error_Create_Args_STRUCT_SIZE);
SAME_NUMBER(XLA_SIZE(xla_stream_request, stream), XLA_FFI_Stream_Get_Args_STRUCT_SIZE);
SAME_NUMBER(XLA_SIZE(xla_ordinal_request, ordinal), XLA_FFI_DeviceOrdinal_Get_Args_STRUCT_SIZE);

typedef __typeof__(*((XLA_FFI_CallFrame *)0)->extension_start) their_extension; /* whose name changes */
SAME_FIELD(xla_extension, type, their_extension, type);
SAME_FIELD(xla_version, major, XLA_FFI_Api_Version, major_version);
SAME_FIELD(xla_version, minor, XLA_FFI_Api_Version, minor_version);
SAME_FIELD(xla_metadata, version, XLA_FFI_Metadata, api_version);
SAME_FIELD(xla_metadata, traits, XLA_FFI_Metadata, traits);
SAME_FIELD(xla_metadata_extension, metadata, XLA_FFI_Metadata_Extension, metadata);
SAME_FIELD(xla_span, text, XLA_FFI_ByteSpan, ptr);
SAME_FIELD(xla_span, length, XLA_FFI_ByteSpan, len);
SAME_FIELD(xla_buffer, data, XLA_FFI_Buffer, data);
SAME_FIELD(xla_buffers, count, XLA_FFI_Args, size);
SAME_FIELD(xla_buffers, each, XLA_FFI_Args, args);
SAME_FIELD(xla_buffers, count, XLA_FFI_Rets, size);
SAME_FIELD(xla_buffers, each, XLA_FFI_Rets, rets);
SAME_FIELD(xla_attributes, count, XLA_FFI_Attrs, size);
SAME_FIELD(xla_attributes, kinds, XLA_FFI_Attrs, types);
SAME_FIELD(xla_attributes, values, XLA_FFI_Attrs, attrs);
SAME_FIELD(xla_error_request, message, XLA_FFI_Error_Create_Args, message);
SAME_FIELD(xla_error_request, code, XLA_FFI_Error_Create_Args, errc);
SAME_FIELD(xla_stream_request, context, XLA_FFI_Stream_Get_Args, ctx);
SAME_FIELD(xla_stream_request, stream, XLA_FFI_Stream_Get_Args, stream);
SAME_FIELD(xla_ordinal_request, context, XLA_FFI_DeviceOrdinal_Get_Args, ctx);
SAME_FIELD(xla_ordinal_request, ordinal, XLA_FFI_DeviceOrdinal_Get_Args, device_ordinal);
SAME_FIELD(xla_api, create_error, XLA_FFI_Api, XLA_FFI_Error_Create);
SAME_FIELD(xla_api, get_stream, XLA_FFI_Api, XLA_FFI_Stream_Get);
SAME_FIELD(xla_api, get_ordinal, XLA_FFI_Api, XLA_FFI_DeviceOrdinal_Get);
SAME_FIELD(xla_call_frame, extension, XLA_FFI_CallFrame, extension_start);
SAME_FIELD(xla_call_frame, api, XLA_FFI_CallFrame, api);
SAME_FIELD(xla_call_frame, context, XLA_FFI_CallFrame, ctx);
SAME_FIELD(xla_call_frame, operands, XLA_FFI_CallFrame, args);
SAME_FIELD(xla_call_frame, results, XLA_FFI_CallFrame, rets);
SAME_FIELD(xla_call_frame, attributes, XLA_FFI_CallFrame, attrs);
