using Ninegrid.Protocol;
using static Ninegrid.Tests.Session.FakeGame;

namespace Ninegrid.Tests.Session;

public class RebaseTests
{
    private const double HoursMs = 5 * 3_600_000;
    private const int NewWolf = Bolt;

    public static TheoryData<Following, int, int, int> Crossings()
    {
        TheoryData<Following, int, int, int> all = [];
        foreach (var follow in new[] { Following.Spline, Following.Linear, Following.Interpolate })
            foreach (var kind in new[] { Wolf, Bolt })
                foreach (var skewMs in new[] { -12, 0, 12 })
                    foreach (var gapMs in new[] { 4, 100 })
                        all.Add(follow, kind, skewMs, gapMs);
        return all;
    }

    /// <summary>It goes at 10 units a second, with a new course every 500 ms. The nodes' clocks are hours apart.</summary>
    [Theory]
    [MemberData(nameof(Crossings))]
    public void A_walker_is_drawn_at_a_steady_pace_through_two_transfers(Following follow, int kind, int skewMs, int gapMs)
    {
        using var game = Joined(new() { Follow = follow });
        var (errorMs, roundAtMs) = (0, 0);
        Row RowAt(int ms)
        {
            var startMs = (ms - 20) / 500 * 500;
            return new(1, 10 + startMs / 100, Vx: 10, kind, AgeMs: ms - startMs + errorMs, Jumps: errorMs == 0 ? 0 : 3);
        }
        game.View(RowAt(0));
        List<float> path = [];
        for (var ms = 4; ms <= 8000; ms += 4)
        {
            game.Transport.Advance(4);
            // Each handover takes the place of a round, which is the worst moment.
            var sinceMs = ms < 3000 ? -1 : ms < 5196 ? ms - 3000 : ms - 5196;
            if (sinceMs == 0) game.HandOver();
            if (sinceMs == gapMs)
            {
                game.Rebase(ms < 5000 ? HoursMs : 400 - HoursMs);
                (errorMs, roundAtMs) = (ms < 5000 ? skewMs : 0, ms + 96);
                game.View(RowAt(ms));
            }
            if (ms >= roundAtMs && (sinceMs < 0 || sinceMs > gapMs))
            {
                roundAtMs = ms + 100;
                if (follow == Following.Interpolate || kind == Bolt) game.Track(RowAt(ms));
                else game.Server.Receive(FrameType.Snapshot, game.Table([RowAt(ms)]));
            }
            if (ms % 16 != 0) continue;
            Assert.Equal(ms == 16 ? "enter 1" : "", game.Frame(0));
            if (ms > 2000) path.Add(game.Client.Entities[1].Position.X);
        }
        // What is interpolated waits out a missed round, and then catches up.
        var (least, most) = gapMs == 100 && (follow == Following.Interpolate || kind == Bolt) ? (0, 1.5) : (0.75, 1.25);
        Assert.All(path.Zip(path.Skip(1), (from, to) => (to - from) / 0.16), pace => Assert.InRange(pace, least, most));
    }

    [Theory]
    [InlineData(Wolf)]
    [InlineData(Bolt)]
    public void A_stop_during_a_long_handover_is_reached_with_no_step_back(int kind)
    {
        using var game = Joined(new() { Follow = Following.Interpolate });
        game.View(new Row(1, 10, Vx: 10, kind));
        List<float> path = [];
        for (var ms = 20; ms <= 1500; ms += 20)
        {
            game.Frame(20);
            if (game.Client.Entities.TryGetValue(1, out var entity)) path.Add(entity.Position.X);
            if (ms <= 500 && ms % 100 == 0) game.Track();
            if (ms == 500) game.HandOver();
            if (ms != 900) continue;
            game.Rebase(HoursMs);
            game.View(new Row(1, 15, AgeMs: 400));
        }
        Assert.All(path.Skip(5).Zip(path.Skip(6), (from, to) => to - from), step => Assert.InRange(step, 0, 0.41));
        Assert.Equal(15, path[^1]);
    }

    [Theory]
    [InlineData(152, 192)]
    [InlineData(192, 152)]
    [InlineData(52, 92)]
    [InlineData(92, 52)]
    public void Another_lag_changes_the_pace_only_for_a_moment(int oldLagMs, int newLagMs)
    {
        using var game = Joined(new() { Follow = Following.Interpolate });
        static Row RowAt(int ms) => new(1, 10 + ms / 400 * 4, Vx: 10, AgeMs: ms % 400);
        game.View(RowAt(0));
        List<float> path = [];
        for (var ms = 8; ms <= 2800; ms += 8)
        {
            game.Frame(8);
            if (ms > 1600) path.Add(game.Client.Entities[1].Position.X);
            if (ms == 2200)
            {
                game.HandOver();
                game.Rebase(HoursMs);
                game.View(RowAt(ms));
            }
            else if (ms % 40 == 0)
                game.Server.Receive(FrameType.Track, game.TrackOf([RowAt(ms)], ms < 2200 ? oldLagMs : newLagMs));
        }
        Assert.All(path.Zip(path.Skip(1), (from, to) => (to - from) / 0.08), pace => Assert.InRange(pace, 0.45, 1.9));
    }

    [Theory]
    [InlineData(Following.Spline)]
    [InlineData(Following.Interpolate)]
    public void An_entity_that_changed_zone_meanwhile_is_there_at_once(Following follow)
    {
        static byte[] In(byte id, ReadOnlySpan<byte> zone) => [id, 1, 0xb9, 0x94, 1, 8, 0xca, 0xa3, 9, 4, .. zone];
        using var game = Joined(new() { Follow = follow });
        game.Server.Receive(
            FrameType.View, [.. game.Table([new Row(1, 10), new Row(2, 20)]), .. In(1, "main"u8), .. In(2, "cave"u8)]);
        game.Frame(500);
        game.HandOver();
        game.Rebase(HoursMs);
        // The second is now seen only from nearby, and so names no zone.
        game.Server.Receive(FrameType.View, [.. game.Table([new Row(1, 900), new Row(2, 30)]), .. In(1, "cave"u8)]);
        game.Track(new Row(1, 10, AgeMs: 100));
        game.Frame();
        var (first, second) = (game.Client.Entities[1], game.Client.Entities[2]);
        Assert.Equal(("cave", 900, "main", 30), (first.Zone, first.Position.X, second.Zone, second.Position.X));
    }

    [Theory]
    [InlineData(Following.Spline)]
    [InlineData(Following.Raw)]
    [InlineData(Following.Interpolate)]
    public void A_stop_counts_though_the_new_node_dates_it_before_the_old_nodes_course(Following follow)
    {
        using var game = Joined(new() { Follow = follow });
        game.View(new Row(1, 10, Vx: 10));
        game.HandOver();
        game.Rebase(HoursMs);
        game.View(new Row(1, 10, Vx: 10, AgeMs: 12, Jumps: 2));
        game.View(new Row(1, 11, AgeMs: 8, Jumps: 2));
        game.Frame(1000);
        Assert.Equal(11, game.Client.Entities[1].Position.X);
    }

    [Fact]
    public void A_short_course_that_is_over_is_not_played_again()
    {
        using var game = Joined();
        game.View(new Row(1, 10, Vx: 10, DurationMs: 200));
        game.Frame(400);
        game.HandOver();
        game.Rebase(HoursMs);
        game.View(new Row(1, 10, Vx: 10, AgeMs: 396, DurationMs: 200));
        game.Frame(100);
        Assert.Equal(12, game.Client.Entities[1].Position.X);
    }

    [Theory]
    [InlineData(Wolf, 10)]
    [InlineData(Bolt, 0)]
    public void A_node_that_is_behind_takes_nothing_back(int kind, double vx)
    {
        using var game = Joined(new() { Follow = Following.Raw });
        game.View(new Row(1, 10, Vx: 10, kind));
        game.Frame(200);
        game.View(new Row(1, 12, vx, kind));
        game.Frame(0);
        var entity = game.Client.Entities[1];
        game.HandOver();
        game.Rebase(HoursMs);
        game.View(new Row(1, 10, Vx: 10, AgeMs: 200));
        game.Frame(500);
        Assert.Equal(12, entity.Position.X);
    }

    [Fact]
    public void Rows_of_a_stale_entity_are_dropped_until_its_view_row()
    {
        using var game = Joined(new() { Follow = Following.Raw });
        game.View(new Row(1, 10));
        game.Frame(100);
        game.HandOver();
        game.Rebase(HoursMs);
        game.Server.Receive(FrameType.Snapshot, game.Table([new Row(1, 20)]));
        game.Track(new Row(1, 30));
        game.Frame();
        Assert.Equal(10, game.Client.Entities[1].Position.X);
    }

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public void States_are_replaced_and_only_those_that_differ_are_told(bool delaysEvents)
    {
        using var game = Joined(new() { Follow = Following.Interpolate, Interpolate = { Events = delaysEvents } });
        foreach (var id in new[] { 1, 2, 3, 4, OwnId }) game.Name(id, "Old", new Row(id, 10));
        game.Server.Receive(FrameType.PrivateState, Patch("gold"));
        game.Frame(500);
        var (same, state) = (game.Client.Entities[1], game.Client.Entities[1].State<Note>());

        game.HandOver();
        game.Rebase(HoursMs);
        game.Server.Receive(FrameType.Kind, new Gen.Kind { Number = NewWolf, Name = "wolf", NameField = 1 });
        game.Name(1, "Old", new Row(1, 10), new Row(2, 10), new Row(5, 10, Kind: NewWolf));
        game.Name(3, "New", new Row(3, 10));
        game.Name(OwnId, "Old", new Row(OwnId, 10));
        game.Server.Receive(FrameType.PrivateState, Patch("gold"));
        game.Leave(4);
        Assert.Equal("enter 5, state , state New, leave 4", game.Frame(500));
        Assert.Same(same, game.Client.Entities[1]);
        Assert.Same(state, same.State<Note>());
        Assert.Equal(("wolf", "Old"), (game.Client.Entities[5].Kind, game.Client.Name));

        game.HandOver();
        game.Rebase(HoursMs);
        game.View(new Row(OwnId, 10));
        game.Server.Receive(FrameType.PrivateState, [0]);
        Assert.Equal("own state, own state", game.Frame(500));
        Assert.Equal(("", ""), (game.Client.Name, game.Client.PrivateState<Note>().Text));
    }

    [Fact]
    public void A_map_whose_entries_have_other_numbers_is_the_same_state()
    {
        static byte[] Entries(byte first, byte second) =>
            [2, first, 128, 128, 128, 2, 3, 18, 1, 1, second, 128, 128, 128, 2, 3, 18, 1, 2];
        using var game = Joined();
        game.Server.Receive(FrameType.PrivateState, Entries(128, 129));
        Assert.Equal("own state", game.Frame());
        game.HandOver();
        game.Rebase(HoursMs);
        game.Server.Receive(FrameType.PrivateState, Entries(129, 128));
        Assert.Equal("", game.Frame());
    }

    [Fact]
    public void An_entity_seen_from_every_zone_keeps_its_past_in_the_same_zone()
    {
        byte[] inMain = [1, 1, 0xb9, 0x94, 1, 8, 0xca, 0xa3, 9, 4, .. "main"u8];
        using var game = Joined(new() { Follow = Following.Interpolate });
        game.Server.Receive(FrameType.View, [.. game.Table([new Row(1, 10)]), .. inMain]);
        game.Frame(500);
        game.HandOver();
        game.Rebase(HoursMs);
        game.Server.Receive(FrameType.View, [.. game.Table([new Row(1, 12)]), .. inMain]);
        Assert.Equal(("", 10), (game.Frame(), game.Client.Entities[1].Position.X));
    }

    [Fact]
    public void A_game_that_does_not_poll_through_two_transfers_finds_all_in_order()
    {
        using var game = Joined();
        game.Client.On<Note>(note => game.Heard.Add(note.Text));
        game.View(new Row(1, 10));
        game.Frame();
        var (before, reply) = (game.Client.ServerTime, game.Client.RequestAsync<Note>(new Note()));
        foreach (var x in new[] { 20, 30 })
        {
            game.HandOver();
            game.Rebase(HoursMs);
            game.View(new Row(1, x, Vx: 10));
            game.Message($"at {x}");
            if (x == 20) game.Reply(1, Note.Id, NoteOf("done"));
            game.Transport.Advance(x == 20 ? 15_500 : 500);
        }
        Assert.Equal("at 20, at 30", game.Frame(0));
        Assert.Equal(35, game.Client.Entities[1].Position.X, 0.001);
        Assert.Equal(TimeSpan.FromSeconds(16), game.Client.ServerTime - before);
        game.RunPosted();
        Assert.Equal("done", ResultOf(reply).Text);
    }

    [Fact]
    public void The_new_nodes_limit_on_messages_holds_at_once()
    {
        using var game = Joined();
        game.HandOver();
        game.Rebase(HoursMs);
        game.Client.Send(Note.Id, new byte[2 * MaxMessageBytes]);
        Assert.Throws<ArgumentException>(() => game.Client.Send(Note.Id, new byte[2 * MaxMessageBytes + 1]));
    }
}
