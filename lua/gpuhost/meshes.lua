-- The vertex and fragment functions of canvas:lines and canvas:mesh. They are only ever compiled, never run.
-- src/bind/meshes.c makes the job, whose buffers are flat. What is nil or a string in it is compiled in.
local gpu = require("gpuhost")

local cross, dot, fract, length, mix = gpu.cross, gpu.dot, gpu.math.fract, gpu.length, gpu.mix
local vec2, vec3, vec4 = gpu.vec2, gpu.vec3, gpu.vec4
local abs, assert, max, min = math.abs, assert, math.max, math.min

local meshes = {}

local OUT_OF_SIGHT = vec4(2, 2, 2, 1)
-- The tangent of half the turn, past which a corner is squared off and not brought to a point.
local SHARPEST_MITRE = 2

local function inSpace(v) return #v == 2 and vec3(v, 0) or v.xyz end

-- Zeros for a vector that has no direction.
local function unit(v)
  local size = length(v)
  return size > 0 and size < math.huge and v * (1 / size) or #v == 2 and vec2(0) or vec3(0)
end

local function reachOf(v) return abs(v.x) + abs(v.y) + abs(v.z) end

-- Along the cross product, with a length that a float can square at any scale.
local function normalTo(a, b) return cross(a * (1 / reachOf(a)), b * (1 / reachOf(b))) end

local function checked(job, index)
  local count = #job.positions
  assert(index >= 1 and index <= count, "indices holds " .. index .. ", and there are " .. count .. " positions")
  return index
end

local function vertexAt(job, item) return job.indices and checked(job, job.indices[item]) or item end

local function lastOf(job) return job.cell and min(job.cell[1], job.count) or job.count end

local function projected(position) return position.xy * (1 / (position.w == 0 and 1e-6 * abs(position.z) or position.w)) end

-- The way that a line runs on the canvas, in half canvases, and at most a million of them.
local function course(from, to)
  local way = projected(to) - projected(from)
  return way * (min(1e6 / (abs(way.x) + abs(way.y)), 1) * ((from.w < 0) == (to.w < 0) and 1 or -1))
end

-- The next two move a line's end toward `other`, and also return how much of the way that is. They do not mix the two
-- ends, which would round away the nearer one's digits.
local function cutInDepth(own, other)
  local side = own.z + own.w < 0 and -1.0 or 1.0
  local excess, room = side * own.z - own.w, other.w - side * other.z
  if not (excess > 0 and room > 0) then return own, 0.0 end
  local scale = 1 / (excess + room)
  return own * (room * scale) + other * (excess * scale), excess * scale
end

local function cutAtMargin(own, other, out, margin)
  local isLevel = abs(out.x) > abs(out.y)
  local side = (isLevel and out.x or out.y) < 0 and -1.0 or 1.0
  local from, to = side * (isLevel and own.x or own.y), side * (isLevel and other.x or other.y)
  local excess, room = from - margin * own.w, margin * other.w - to
  if not (excess > 0 and room > 0) then return own, 0.0 end
  local scale = 1 / (excess + room)
  local a, b = vec3(isLevel and own.y or own.x, own.zw), vec3(isLevel and other.y or other.x, other.zw)
  local at = (a * (b.z * scale) - b * (a.z * scale)) * margin + (b * (from * scale) - a * (to * scale))
  local edge = side * margin * at.z
  return isLevel and vec4(edge, at) or vec4(at.x, edge, at.yz), excess * scale
end

-- Drivers lose a line that goes far beyond the canvas, so it is cut short.
local function inReach(job, own, other, out)
  local deep, first = cutInDepth(own, other)
  local here, second = cutAtMargin(deep, other, out, job.margin)
  return here, first + (1 - first) * second
end

-- How far a corner of a segment moves on, in half widths, to meet that of the next. `side` is 1 on the left.
local function mitre(job, out, next, side)
  local onward, heading = unit(next), unit(out)
  local sine, cosine = heading.x * onward.y - heading.y * onward.x, dot(heading, onward)
  local goesOn = dot(onward, onward) > 0 -- false for NaN too
  if not goesOn then return 0.0 end
  if abs(sine) >= SHARPEST_MITRE * (1 + cosine) then return 1.0 end
  local reach = -side * sine / (1 + cosine)
  -- The inner corner draws back only if both segments have room for that.
  return -reach * 2 * job.radius > min(length(out), length(next)) and 0.0 or reach
end

local function clip(job, vertex) return job.camera * vec4(inSpace(job.positions[vertex]), 1) end

local function colorAt(job, own, other, cut) return job.colors and mix(job.colors[own], job.colors[other], cut) end

local function paint(_, color) return color or vec3(1) end

---Six vertices make a segment's rectangle, whose width is measured on the canvas.
---@param job table
---@return function vertex
---@return function fragment
function meshes.lines(job)
  local function vertex(i)
    local segment, corner = (i - 1) // 6, (i - 1) % 6
    -- The bits of these constants say which end and which edge each corner is on.
    local far = 50 >> corner & 1
    local side = (44 >> corner & 1) == far and 1.0 or -1.0
    local first = job.stripLength and segment + 1 or 2 * segment + 1
    local own, other = vertexAt(job, first + far), vertexAt(job, first + 1 - far)
    local a, b = clip(job, own), clip(job, other)
    local way = course(b, a)
    local here, cut = inReach(job, a, b, way)
    local out = way * job.halfSize
    local heading, reach = unit(out), 0.0
    local isSeen = max(a.z + a.w, b.z + b.w) >= 0 and dot(heading, heading) > 0
    if job.stripLength then
      local along, beyond = segment % job.stripLength + 3 * far - 1, first + 3 * far - 1
      isSeen = isSeen and segment % job.stripLength < job.stripLength - 1
      if along >= 0 and along < job.stripLength and beyond >= 1 and beyond <= lastOf(job) and cut == 0 then
        reach = mitre(job, out, course(a, clip(job, vertexAt(job, beyond))) * job.halfSize, side)
      end
    end
    local shift = (vec2(-heading.y, heading.x) * side + heading * reach) * job.radius
    local position = isSeen and here + vec4(shift * job.pixelSize * here.w, 0, 0) or OUT_OF_SIGHT
    return position, colorAt(job, own, other, cut)
  end

  return vertex, paint
end

---Two vertices make a line that is a pixel wide.
---@param job table
---@return function vertex
---@return function fragment
function meshes.hairlines(job)
  local function vertex(i)
    local segment, far = (i - 1) // 2, (i - 1) % 2
    local first = job.stripLength and segment + 1 or 2 * segment + 1
    local own, other = vertexAt(job, first + far), vertexAt(job, first + 1 - far)
    local both = inSpace(job.positions[own]) + inSpace(job.positions[other])
    local isSeen = abs(both.x + both.y + both.z) < math.huge
    if job.stripLength then isSeen = isSeen and segment % job.stripLength < job.stripLength - 1 end
    local a, b = clip(job, own), clip(job, other)
    local here, cut = inReach(job, a, b, a.xy * b.w - b.xy * a.w)
    if job.inward then
      -- Two lines that meet on a pixel's corner may both miss the pixel, so they meet in its middle.
      local along = segment % job.stripLength + far
      local at = (here.xy * (1 / here.w) + 1) * job.halfSize
      local off = length(fract(at + 0.5) - 0.5)
      local isJoint = along > 0 and along < job.stripLength - 1 and first + far < lastOf(job) and off < 0.001
      here = isJoint and here + vec4(job.inward * job.pixelSize * here.w, 0, 0) or here
    end
    return isSeen and here or OUT_OF_SIGHT, colorAt(job, own, other, cut)
  end

  return vertex, paint
end

local function surfaceNormal(job, vertex, own)
  local positions, width = job.positions, job.columns
  local column = (vertex - 1) % width
  local left, right = vertex - min(column, 1), vertex + min(width - 1 - column, 1)
  local before, after =
    vertex > width and vertex - width or vertex, vertex + width <= #positions and vertex + width or vertex
  -- A hole is an edge like any other.
  local function at(k)
    local place = inSpace(positions[min(max(k, 1), #positions)])
    return reachOf(place) < math.huge and place or own
  end
  return normalTo(at(right) - at(left), at(after) - at(before))
end

local function faceNormal(job, i)
  local function at(k) return inSpace(job.positions[vertexAt(job, min((i - 1) // 3 * 3 + k, job.count))]) end
  local first = at(1)
  return normalTo(at(2) - first, at(3) - first)
end

local function moved(matrix, v, w) return #matrix == 16 and (matrix * vec4(v, w)).xyz or matrix * v end

-- By the matrix of cofactors, which keeps a normal square to its surface under any scaling.
local function movedNormal(matrix, normal)
  local x, y, z = moved(matrix, vec3(1, 0, 0), 0), moved(matrix, vec3(0, 1, 0), 0), moved(matrix, vec3(0, 0, 1), 0)
  return cross(y, z) * normal.x + cross(z, x) * normal.y + cross(x, y) * normal.z
end

-- 1 facing the light, 0.3 edge on to it, and 0.15 facing away. `side` is 1 for the normal's side and -1 for the other.
local function brightness(cosine, side) return 0.3 + 0.275 * abs(cosine) + 0.425 * cosine * side end

---@param job table
---@return function vertex
---@return function fragment
function meshes.mesh(job)
  local function vertex(i, instance)
    local own = job.source == "indices" and checked(job, i)
      or job.source == "surface" and min(i, #job.positions)
      or vertexAt(job, i)
    local place, normal = inSpace(job.positions[own]), nil
    if job.light then
      normal = job.normals and inSpace(job.normals[own])
        or job.source == "surface" and surfaceNormal(job, own, place)
        or faceNormal(job, i)
    end
    if job.matrices then
      place, normal = moved(job.matrices[instance], place, 1), normal and movedNormal(job.matrices[instance], normal)
    elseif job.places then
      place = place + inSpace(job.places[instance])
    end
    local color = job.colors and job.colors[own] or job.instanceColors and job.instanceColors[instance]
    normal = normal and unit(normal)
    return place, color, normal, job.eye and dot(normal, unit(job.eye.xyz - place * job.eye.w))
  end

  local function fragment(isAnticlockwise, color, normal, facing)
    color = color or vec3(1)
    if not normal then return color end
    -- The side that is seen is lit. Normals that were worked out follow the corners' order. Of the user's own,
    -- only their direction tells, and they turn away a little before the outline, so the change is gradual.
    local side = facing and min(max(1 + 10 * facing, -1), 1) or isAnticlockwise and job.sides.x or job.sides.y
    local shade = brightness(dot(normal, job.light) / math.sqrt(dot(normal, normal) + 1e-30), side)
    return #color == 4 and vec4(color.rgb * shade, color.a) or color * shade
  end

  return vertex, fragment
end

return meshes
