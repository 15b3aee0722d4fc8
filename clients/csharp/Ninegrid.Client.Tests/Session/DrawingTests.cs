using System.Numerics;
using Ninegrid.Protocol;
using static Ninegrid.Tests.Session.FakeGame;

namespace Ninegrid.Tests.Session;

public class DrawingTests
{
    [Fact]
    public void Positions_hold_still_between_polls()
    {
        using var game = Joined();
        game.View(new Row(1, 10, Vx: 10), new Row(2, 10, Vx: 10));
        game.Frame(500);
        Assert.Equal(15, game.Client.Entities[1].Position.X, 0.001);
        game.Transport.Advance(100);
        Assert.Equal(15, game.Client.Entities[2].Position.X, 0.001);
        game.Frame(0);
        Assert.Equal((16, 10), (game.Client.Entities[2].Position.X, game.Client.Entities[2].Velocity.X));
    }

    [Theory]
    [InlineData(Following.Spline)]
    [InlineData(Following.Linear)]
    [InlineData(Following.Interpolate)]
    public void After_a_long_frame_entities_are_where_steady_polling_has_them(Following follow)
    {
        float Play(bool pollsMeanwhile)
        {
            using var game = Joined(new() { Follow = follow });
            game.View(new Row(1, 10));
            for (var round = 0; round < 100; round++)
            {
                game.Transport.Advance(100);
                Row[] zigzag = [round % 2 == 0 ? new Row(1, 10, Vx: 10) : new Row(1, 11, Vx: -10)];
                if (follow == Following.Interpolate) game.Track(zigzag);
                else game.Server.Receive(FrameType.Snapshot, game.Table(zigzag));
                if (pollsMeanwhile) game.Frame(0);
            }
            game.Frame(40);
            return game.Client.Entities[1].Position.X;
        }
        Assert.InRange(Play(true), 10.05, 11.5);
        Assert.Equal(Play(true), Play(false));
    }

    [Fact]
    public void A_sight_frame_tells_of_the_frame_on_the_screen_however_slow_the_game()
    {
        using var game = Joined(new() { Follow = Following.Interpolate });
        game.View(new Row(1, 10, Vx: 10));
        game.Transport.Advance(100);
        game.Track(new Row(1, 11, Vx: 10));
        game.Frame(20);
        var (drawnAtMs, x) = (game.Transport.NowMs, game.Client.Entities[1].Position.X);

        // Neither what a handler reads, nor what has arrived since, has been on the screen.
        game.Client.On<Note>(note => _ = game.Client.Entities[1].Position);
        game.Transport.Advance(80);
        game.Track(new Row(1, 12, Vx: 10));
        game.Message("look");
        game.Frame(200);
        game.Client.Act(1);

        var sight = new ByteReader(game.Server.TakeSent().Single(frame => frame.Type == FrameType.Sight).Payload);
        Assert.Equal(drawnAtMs, sight.ReadSigned());
        var shownMs = drawnAtMs - sight.ReadSigned() - 52;
        Assert.Equal(Math.Max(10, 10 + (shownMs - 1000) / 100), x, 0.01);
        Assert.Equal((1, 20, 20), (sight.ReadSigned(), sight.ReadSigned(), sight.ReadSigned()));
    }

    [Fact]
    public void Delayed_events_wait_for_their_moment_and_keep_their_order()
    {
        using var game = Joined(new() { Follow = Following.Interpolate, Interpolate = { Events = true } });
        game.Client.On<Note>(note => game.Heard.Add(note.Text));
        game.View(new Row(1, 10));
        game.Message("hit");
        game.Name(1, "Hurt");
        game.Leave(1);
        Assert.Equal("", game.Frame(100));
        Assert.Equal("enter 1, hit, state Hurt, leave 1", game.Frame(100));

        game.Message("old zone");
        game.EnterZone("cave");
        Assert.Equal("old zone, zone cave, place 50", game.Frame(2));

        game.Message("waiting");
        game.Frame(0);
        game.Client.Follow = Following.Spline;
        Assert.Empty(game.Heard);
        Assert.Equal("waiting", game.Frame(0));
    }

    [Fact]
    public void An_interpolated_entity_stays_until_it_has_been_drawn_to_its_end()
    {
        using var game = Joined(new() { Follow = Following.Interpolate });
        game.View(new Row(1, 10));
        game.Leave(1);
        Assert.Equal("enter 1", game.Frame(100));
        Assert.Equal("leave 1", game.Frame(100));
    }

    [Fact]
    public void A_projectile_is_drawn_to_where_it_hit_and_then_leaves_once()
    {
        using var game = Joined();
        game.View(new Row(1, 10, Vx: 30, Kind: Bolt));
        game.Frame(100);
        game.View(new Row(1, 13, Kind: Bolt));
        List<float> path = [];
        while (game.Frame() == "" && path.Count < 100) path.Add(game.Client.Entities[1].Position.X);
        Assert.Equal(path.Order(), path);
        Assert.Equal((13, 0), (path[^1], game.Client.Entities.Count));
        game.Leave(1);
        Assert.Equal("", game.Frame(1000));
    }

    [Fact]
    public void A_push_glides_from_when_it_arrived_and_ends_in_order()
    {
        using var game = Joined();
        game.Place(new() { X = 58, Z = 50, Push = new() { X = 50, Z = 50, DurationMs = 200 } });
        Assert.Equal("push 58", game.Frame(100));
        Assert.Equal((Glide.Push, 54), (game.Client.Glide, game.Client.Position.X));
        game.Transport.Advance(150);
        game.View(new Row(1, 10));
        Assert.Equal("place 58, enter 1", game.Frame());
    }

    [Theory]
    [InlineData(Following.Spline, false, false)]
    [InlineData(Following.Interpolate, false, false)]
    [InlineData(Following.Interpolate, true, false)]
    [InlineData(Following.Interpolate, false, true)]
    public void A_frame_with_200_moving_entities_allocates_nothing(Following follow, bool delaysEvents, bool isTransferred)
    {
        using var game = Joined(new() { Follow = follow, Interpolate = { Within = 100, Events = delaysEvents } });
        var (client, note) = (game.Client, new Note { Text = "strike" });
        Row[] RowsAt(int frame) => [.. Enumerable.Range(10, 200).Select(id => new Row(id, id + frame * 0.16, Vx: 10))];
        client.On(Note.Id, _ => { });
        game.View(RowsAt(0));
        if (isTransferred)
        {
            game.HandOver();
            game.Rebase(3_600_000);
            game.View(RowsAt(0));
        }

        var (allocated, sum, received) = (0L, 0f, 0u);
        for (var frame = 1; frame <= 600; frame++)
        {
            game.Transport.Advance(16);
            if (frame % 6 == 0 && follow == Following.Interpolate) game.Track(RowsAt(frame));
            else if (frame % 6 == 0) game.Server.Receive(FrameType.Snapshot, game.Table(RowsAt(frame)));
            if (frame % 25 == 0) game.View(RowsAt(frame));
            if (!delaysEvents) game.Message("hit");
            received += (uint)game.Server.TakeSent().Count(sent => sent.Type.IsNumbered());
            game.Server.Receive(FrameType.Ping, new Gen.Ping { Received = received });

            var before = GC.GetAllocatedBytesForCurrentThread();
            client.Poll();
            client.Move(client.Position + new Vector3(MathF.Sin(frame / 9f), 0, 1) * 0.1f, frame);
            client.Send(note, reliable: false);
            foreach (var entity in client.Entities.Values) sum += entity.Position.X + entity.Facing + entity.Velocity.X;
            if (frame > 300) allocated += GC.GetAllocatedBytesForCurrentThread() - before;
        }
        Assert.Equal((200, 0), (client.Entities.Count, allocated));
        Assert.True(sum > 0);
    }
}
