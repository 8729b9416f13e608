local scene = require("gallery.scene")

describe("cloth.lua", function()
  it("is pushed back where the mouse is, and keeps out of the ball", function()
    local left, right, nearest = scene(
      "cloth",
      [[
        world.wind, mouse[1] = 0.0, 0.3
        play(70)
        print(gpu.min(places.shape, function(y, x) return x < 40 and places[y][x].z or 0.0 end) + 0)
        print(gpu.min(places.shape, function(y, x) return x > 70 and places[y][x].z or 0.0 end) + 0)
        print(gpu.min(places.shape, function(y, x) return math.distance(places[y][x], world.ball) end) / world.radius)
      ]]
    )
    assert.is_true(left < -0.35 and right > -0.2, ("%g on the left, %g on the right"):format(left, right))
    assert.near(1.05, nearest, 0.05)
  end)

  it("holds together in a gale, with its rings in place", function()
    local ring, torn, blown = scene(
      "cloth",
      [[
        world.wind, world.gravity, world.stiffness, world.radius = 5.0, 20.0, 1.0, 0.6
        play(70)
        print(math.distance(places[1][13], pleat(1, 13)))
        print(gpu.sum({ ROWS - 1, COLUMNS }, function(y, x)
          return not (math.distance(places[y][x], places[y + 1][x]) < 2 * GAP)
        end))
        print(gpu.max(COLUMNS, function(x) return places[ROWS][x].z end) + 0)
      ]]
    )
    assert.near(0, ring, 1e-5)
    assert.equal(0, torn)
    assert.is_true(blown > 0.5, blown)
  end)
end)
