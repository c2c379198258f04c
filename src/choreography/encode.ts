import protobuf from 'protobufjs/minimal.js';

const writer = protobuf.Writer.create();

/** Encodes through one writer, since a new one would grow its buffer from nothing each time. */
export function encode<Message>(
  type: { encode(message: Message, writer: protobuf.Writer): protobuf.Writer },
  message: NoInfer<Message>,
): Uint8Array {
  // After a failed call, more than one level may be left open.
  do writer.reset();
  while (writer.pos > 0);
  return type.encode(message, writer).finish();
}
