// Runs jobs through Jolt's CharacterVirtual: node peer.js JOBS.json RESULTS.json
// Jobs and results are Z-up. Jolt is Y-up, so (x, y, z) is its (x, z, -y).
import { readFileSync, writeFileSync } from "node:fs";
import initJolt from "jolt-physics";

const Jolt = await initJolt();
const LAYER = 0;
const PADDING = 0.02; // Jolt keeps this clear round its shape, so the shape is that much smaller.
const TRIANGLES_A_BODY = 250_000; // More overflows the fixed heap while the mesh is built.

function newWorld() {
  const pairs = new Jolt.ObjectLayerPairFilterTable(1);
  pairs.EnableCollision(LAYER, LAYER);
  const layers = new Jolt.BroadPhaseLayerInterfaceTable(1, 1);
  layers.MapObjectToBroadPhaseLayer(LAYER, new Jolt.BroadPhaseLayer(0));
  const settings = new Jolt.JoltSettings();
  settings.mObjectLayerPairFilter = pairs;
  settings.mBroadPhaseLayerInterface = layers;
  settings.mObjectVsBroadPhaseLayerFilter = new Jolt.ObjectVsBroadPhaseLayerFilterTable(layers, 1, pairs, 1);
  return new Jolt.JoltInterface(settings);
}

function addTriangles(world, path) {
  const bytes = readFileSync(path);
  const values = new Float32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4);
  for (let first = 0; first < values.length / 9; first += TRIANGLES_A_BODY) {
    const count = Math.min(TRIANGLES_A_BODY, values.length / 9 - first);
    const list = new Jolt.TriangleList();
    list.resize(count);
    for (let index = 0; index < count; index++) {
      for (let corner = 0; corner < 3; corner++) {
        const vertex = list.at(index).get_mV(corner);
        const at = (first + index) * 9 + corner * 3;
        [vertex.x, vertex.y, vertex.z] = [values[at], values[at + 2], -values[at + 1]];
      }
    }
    const mesh = new Jolt.MeshShapeSettings(list);
    Jolt.destroy(list);
    const origin = new Jolt.RVec3(0, 0, 0);
    const body = new Jolt.BodyCreationSettings(
      mesh.Create().Get(), origin, Jolt.Quat.prototype.sIdentity(), Jolt.EMotionType_Static, LAYER);
    world.GetPhysicsSystem().GetBodyInterface().CreateAndAddBody(body, Jolt.EActivation_DontActivate);
    Jolt.destroy(mesh);
    Jolt.destroy(body);
  }
  world.GetPhysicsSystem().OptimizeBroadPhase();
}

function newCharacter(world, { settings, start, smooth_edges: smoothEdges }) {
  const shape = new Jolt.CharacterVirtualSettings();
  const inner = settings.radius - PADDING;
  shape.mShape = new Jolt.CapsuleShape(settings.height / 2 - settings.radius, inner);
  shape.mShapeOffset = new Jolt.Vec3(0, settings.height / 2 - PADDING, 0);
  shape.mCharacterPadding = PADDING;
  shape.mMaxSlopeAngle = (settings.max_slope * Math.PI) / 180;
  shape.mBackFaceMode = Jolt.EBackFaceMode_CollideWithBackFaces;
  shape.mSupportingVolume = new Jolt.Plane(Jolt.Vec3.prototype.sAxisY(), -settings.radius);
  shape.mEnhancedInternalEdgeRemoval = smoothEdges;
  const feet = new Jolt.RVec3(start[0], start[2], -start[1]);
  return new Jolt.CharacterVirtual(shape, feet, Jolt.Quat.prototype.sIdentity(), world.GetPhysicsSystem());
}

// Jolt leaves speed and jumping to its caller. These are Traverse's rules, with no ledges or walls.
function play(world, job) {
  const { settings, inputs, waypoints } = job;
  const character = newCharacter(world, job);
  const dt = 1 / settings.tick_rate;
  const update = new Jolt.ExtendedUpdateSettings();
  update.mWalkStairsStepUp = new Jolt.Vec3(0, settings.step_height, 0);
  update.mStickToFloorStepDown = new Jolt.Vec3(0, -settings.snap_distance, 0);
  const gravity = new Jolt.Vec3(0, -settings.gravity, 0);
  const velocity = new Jolt.Vec3(0, 0, 0);
  const waypoint = new Jolt.RVec3(0, 0, 0);
  const filters = [
    new Jolt.DefaultBroadPhaseLayerFilter(world.GetObjectVsBroadPhaseLayerFilter(), LAYER),
    new Jolt.DefaultObjectLayerFilter(world.GetObjectLayerPairFilter(), LAYER),
    new Jolt.BodyFilter(),
    new Jolt.ShapeFilter(),
  ];
  const allocator = world.GetTempAllocator();
  let [x, y, rise, grounded, wasJumping] = [0, 0, 0, false, false];
  const trace = [];
  const before = process.cpuUsage();
  for (const [moveX, moveY, jumping] of inputs) {
    const there = waypoints[trace.length];
    if (there) {
      waypoint.Set(there[0], there[2], -there[1]);
      character.SetPosition(waypoint);
    }
    const [gapX, gapY] = [moveX * settings.walk_speed - x, moveY * settings.walk_speed - y];
    const share = Math.min(1, (settings.acceleration * dt) / (Math.hypot(gapX, gapY) || 1));
    [x, y] = [x + gapX * share, y + gapY * share];
    if (grounded && rise <= 0) rise = jumping && !wasJumping ? settings.jump_speed : 0;
    else rise -= settings.gravity * dt;
    wasJumping = jumping;
    velocity.Set(x, rise, -y);
    character.SetLinearVelocity(velocity);
    character.ExtendedUpdate(dt, gravity, update, ...filters, allocator);
    grounded = character.GetGroundState() === Jolt.EGroundState_OnGround;
    const feet = character.GetPosition();
    trace.push([feet.GetX(), -feet.GetZ(), feet.GetY()]);
  }
  const { user, system } = process.cpuUsage(before);
  return { position: trace.at(-1), microseconds: (user + system) / inputs.length };
}

const results = JSON.parse(readFileSync(process.argv[2], "utf8")).map((job) => {
  const world = newWorld();
  addTriangles(world, job.triangles);
  const passes = Array.from({ length: job.passes }, () => play(world, job));
  Jolt.destroy(world);
  return passes;
});
writeFileSync(process.argv[3], JSON.stringify(results));
