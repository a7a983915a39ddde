import pino from "pino";

const log = pino({ redact: ["event.password"] });

export async function POST(request) {
  log.child({ route: "events" }).info({ event: await request.json() }, "received %s", request.method);
  return Response.json({ ok: true });
}
