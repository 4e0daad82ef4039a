# Plays runs.json with a default capsule and the rules of Godot's basic movement, and writes
# paths.json. The files have Z up, and Godot has Y up.
extends SceneTree

const RUN_SPEED := 5.0
const JUMP_SPEED := 4.5


func to_godot(point: Array) -> Vector3:
	return Vector3(point[0], point[2], -point[1])


func with_shape(body: CollisionObject3D, shape: Shape3D) -> CollisionObject3D:
	var holder := CollisionShape3D.new()
	holder.shape = shape
	body.add_child(holder)
	root.add_child(body)
	return body


func play(run: Dictionary) -> Array:
	var faces := ConcavePolygonShape3D.new()
	faces.backface_collision = true
	faces.set_faces(PackedVector3Array(run.corners.map(to_godot)))
	var level := with_shape(StaticBody3D.new(), faces)
	var body: CharacterBody3D = with_shape(CharacterBody3D.new(), CapsuleShape3D.new())
	body.position = Vector3.UP * 1.01
	var path := []
	for input in run.inputs:
		await physics_frame
		if not body.is_on_floor():
			body.velocity += body.get_gravity() / Engine.physics_ticks_per_second
		elif input[2]:
			body.velocity.y = JUMP_SPEED
		body.velocity = Vector3(input[0] * RUN_SPEED, body.velocity.y, -input[1] * RUN_SPEED)
		body.move_and_slide()
		path.append([body.position.x, -body.position.z, body.position.y - 1, body.is_on_floor()])
	level.free()
	body.free()
	return path


func _initialize() -> void:
	var runs: Dictionary = JSON.parse_string(FileAccess.get_file_as_string("res://runs.json"))
	var paths := {}
	await physics_frame
	for name in runs:
		paths[name] = await play(runs[name])
	FileAccess.open("res://paths.json", FileAccess.WRITE).store_string(JSON.stringify(paths))
	quit()
