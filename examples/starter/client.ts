import { connect } from "ninegrid/client";
import { CastSchema, HitSchema } from "./gen/game_pb";

// Others are drawn a little in the past, on their true path. Read each one's `position` in every frame.
const client = await connect(process.env.GAME_URL ?? "ws://127.0.0.1:9000", { follow: "interpolate" });

client.on("enter", ({ kind }) => {
  if (kind === "dummy") client.send(CastSchema, { radius: 20 });
});

client.on(HitSchema, ({ by, target, x, z }) => {
  if (by !== client.id) return;
  console.log(`You hit ${client.entities.get(target)?.kind} ${target} at ${x.toFixed(1)}, ${z.toFixed(1)}.`);
  client.close();
});
