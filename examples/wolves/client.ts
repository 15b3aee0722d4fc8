import { connect } from "ninegrid/client";
import * as pb from "./gen/game_pb";

const client = await connect(process.env.GAME_URL ?? "ws://127.0.0.1:9000", { token: process.env.TOKEN });

client.send(pb.JoinPartySchema, { name: "red" });
const { zone } = await client.request(pb.EnterDungeonSchema, pb.DungeonEnteredSchema, {});
console.log(`You are in ${zone}, with ${client.privateState(pb.PurseSchema).gold} gold.`);
const wall = client.zone.level?.raycast(client.position, { x: client.position.x, z: client.zone.map.minZ });
if (wall) console.log(`There is a wall ${(client.position.z - wall.z).toFixed(1)} tiles to the north.`);
client.close();
