using System;
using System.Collections.Generic;
using System.IO;
using Ninegrid.Motion;
using Ninegrid.Protocol;

namespace Ninegrid.Session
{
    /// <summary>
    /// The entities in view, kept current from the server's frames. Rows are taken at once, while what the game is told
    /// may wait for the timeline.
    /// </summary>
    internal sealed class View
    {
        /// <summary>A spent projectile is shown at its end for this long, which is a frame or two.</summary>
        private const double SpentMs = 32;

        private readonly int _ownId;
        private readonly Parts _parts;
        private readonly Canvas _canvas;
        private readonly TableReader _table = new();
        private readonly StateParts _patch = new();
        private readonly Dictionary<long, Gen.Kind> _kinds = new();

        /// <summary>Those that the server has in this view. The game's are in <see cref="Roster"/>.</summary>
        private readonly Dictionary<int, RemoteEntity> _known = new();
        private readonly List<RemoteEntity> _entered = new();

        /// <summary>The ids in view, with the player's own, that a new node has yet to send.</summary>
        private readonly HashSet<int> _stale = new();
        private readonly List<int> _renewed = new();

        /// <summary>The zones that the present view frame names, by entity.</summary>
        private readonly Dictionary<int, string> _zones = new();

        public View(int ownId, Parts parts, Canvas canvas)
        {
            (_ownId, _parts, _canvas) = (ownId, parts, canvas);
            Roster = new Roster(ownId, parts, canvas);
            Schedule = new Schedule(canvas.Clock, canvas.Timeline);
        }

        public Roster Roster { get; }

        public Schedule Schedule { get; }

        /// <summary>Joining, or changing zones, is over. Until then no event waits.</summary>
        public bool IsLive { get; set; }

        /// <summary>The server time in the frames being read, less the session's.</summary>
        public long ShiftMs => _table.ShiftSteps * MotionUnits.TimeStepMs;

        public bool DelaysEvents => _parts.DelaysEvents && IsLive && _canvas.Follow.Mode == Following.Interpolate;

        /// <summary>Runs work once the timeline shows the moment at which the server sent the present frame.</summary>
        public void Delay(Action work, double lagMs = Track.MinLagMs, double notBeforeMs = 0) => Schedule.Add(
            Math.Max(_canvas.Clock.ServerMs - _parts.Link.Stats.RoundTripMs / 2 + lagMs, notBeforeMs), work);

        public void SetFollow(FollowRule follow)
        {
            _canvas.Follow = follow;
            Schedule.MakeAllDue();
            foreach (var entity in _known.Values) entity.Drawing.Restart();
            NoteRows();
        }

        public void Retime()
        {
            _canvas.Timeline.Reset();
            _canvas.Screen.Reset();
            foreach (var entity in _known.Values) entity.Drawing.Retime();
        }

        /// <summary>The frames that follow are another node's, with its own time, kinds and view.</summary>
        public void Rebase(long shiftMs)
        {
            _table.ShiftSteps += shiftMs / MotionUnits.TimeStepMs;
            _kinds.Clear();
            _stale.UnionWith(_known.Keys);
            _stale.Add(_ownId);
            _canvas.Timeline.NoteRebase(_parts.Link.Stats.RoundTripMs);
        }

        public void TakeKind(Gen.Kind kind) => _kinds[kind.Number] = kind;

        public void ReadView(ReadOnlySpan<byte> payload, long number)
        {
            var reader = new ByteReader(payload);
            var rows = _table.Read(ref reader);
            _entered.Clear();
            _renewed.Clear();
            if (!rows.IsEmpty)
            {
                ReadZones(reader);
                foreach (ref readonly var row in rows) TakeViewRow(row);
                foreach (var (id, zone) in _zones) Current(id)?.EnterZone(zone);
                _canvas.Screen.NoteView(number);
                NoteRows();
            }

            if (!DelaysEvents) Roster.Show(_entered, _renewed, reader.Rest);
            else if (_entered.Count + _renewed.Count > 0 || !reader.IsAtEnd) ShowLater(reader.Rest.ToArray());

            foreach (ref readonly var row in rows)
                if (_known.TryGetValue(row.Id, out var entity) && entity.Drawing.IsSpent) Land(entity);
        }

        public void ReadSnapshot(ReadOnlySpan<byte> payload)
        {
            var reader = new ByteReader(payload);
            foreach (ref readonly var row in _table.Read(ref reader)) Current(row.Id)?.TakeRow(row, mayJump: false);
        }

        public void ReadTrack(ReadOnlySpan<byte> payload)
        {
            var reader = new ByteReader(payload);
            var stamp = reader.ReadVarint();
            foreach (ref readonly var row in _table.Read(ref reader)) Current(row.Id)?.TakeTrackRow(row);
            var stampMs = stamp - ShiftMs;
            if (stamp > 0 && _canvas.Timeline.TakeStamp(stampMs)) _canvas.Screen.NoteRound(stampMs);
            NoteRows();
        }

        public void ReadLeave(ReadOnlySpan<byte> payload)
        {
            var reader = new ByteReader(payload);
            foreach (ref readonly var row in _table.Read(ref reader))
            {
                _stale.Remove(row.Id);
                if (_known.Remove(row.Id, out var entity)) Leave(entity);
            }
            NoteRows();
        }

        private Drawing? Current(int id) =>
            _known.TryGetValue(id, out var entity) && !_stale.Contains(id) ? entity.Drawing : null;

        private void TakeViewRow(in MotionRow row)
        {
            var isStale = _stale.Remove(row.Id);
            if (isStale) _renewed.Add(row.Id);
            if (_known.TryGetValue(row.Id, out var known))
            {
                if (isStale) known.Drawing.Renew(row, KindOf(row), _zones.Remove(row.Id, out var zone) ? zone : null);
                else known.Drawing.TakeRow(row, mayJump: true);
            }
            else if (row.Id != _ownId) _entered.Add(Add(row));
            else if (_kinds.TryGetValue(row.Kind, out var kind)) Roster.OwnState.NameField = kind.NameField;
        }

        private RemoteEntity Add(in MotionRow row) =>
            _known[row.Id] = new RemoteEntity(row.Id, new Drawing(row, KindOf(row), _canvas));

        private Gen.Kind KindOf(in MotionRow row) => _kinds.TryGetValue(row.Kind, out var kind)
            ? kind
            : throw new InvalidDataException($"entity {row.Id} is of an unnamed kind");

        /// <summary>
        /// An entity's zone says which map its row is on, so it is taken with the row, even while state waits.
        /// </summary>
        private void ReadZones(ByteReader patches)
        {
            _zones.Clear();
            while (!patches.IsAtEnd)
            {
                var id = patches.ReadInt();
                _patch.Clear();
                _patch.Apply(ref patches);
                if (_patch.Zone is { } zone) _zones[id] = zone;
            }
        }

        private void NoteRows()
        {
            _canvas.Clock.NoteChange();
            _canvas.Timeline.IsBounded = IsAnyInterpolatedOnCourse();
        }

        private bool IsAnyInterpolatedOnCourse()
        {
            foreach (var entity in _known.Values)
                if (entity.Drawing.IsOnCourse && entity.Drawing.Share > 0) return true;
            return false;
        }

        private void ShowLater(byte[] patches)
        {
            var (entered, renewed) = (new List<RemoteEntity>(_entered), new List<int>(_renewed));
            Delay(() => Roster.Show(entered, renewed, patches));
        }

        /// <summary>An entity that is drawn in the past stays until it has been drawn to its end.</summary>
        private void Leave(RemoteEntity entity)
        {
            var drawing = entity.Drawing;
            drawing.NoteLeave();
            if (entity.IsProjectile && drawing.IsOnCourse) WithdrawAtEnd(entity, 0);
            if (DelaysEvents) Delay(() => Roster.Hide(entity));
            else if (IsLive && drawing.Share > 0) Delay(() => Roster.Hide(entity), drawing.LagMs);
            else Roster.Hide(entity);
        }

        /// <summary>
        /// The server keeps a spent projectile longer than it should be seen. What follows the hit waits for it.
        /// </summary>
        private void Land(RemoteEntity entity)
        {
            if (DelaysEvents) Delay(() => WithdrawAtEnd(entity, SpentMs), notBeforeMs: entity.Drawing.EndMs);
            else WithdrawAtEnd(entity, SpentMs);
        }

        private void WithdrawAtEnd(RemoteEntity entity, double holdMs) =>
            Schedule.AddAlarm(() => entity.Drawing.EndMs, holdMs, () => Roster.Withdraw(entity));
    }
}
